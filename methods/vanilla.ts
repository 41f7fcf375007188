import { defineMethod, Library, type Method } from '../harness/index.ts';

export const vanilla: Method = defineMethod({
  name: 'vanilla',
  summary: 'No skills, whatever library is given',
  async *evolve() {
    yield Library.empty;
  },
});
