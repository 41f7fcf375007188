import type { Method } from '../harness/index.ts';
import { history } from './history.ts';
import { skillflow } from './skillflow.ts';
import { frozen } from './static.ts';
import { vanilla } from './vanilla.ts';

export const methods: readonly Method[] = [vanilla, frozen, history, skillflow];
