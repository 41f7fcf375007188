import { defineMethod, type Method } from '../harness/index.ts';

export const frozen: Method = defineMethod({
  name: 'static',
  summary: 'The given library, never changed',
  async *evolve(lab) {
    yield lab.root;
  },
});
