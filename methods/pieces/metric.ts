import { Type } from '../../harness/index.ts';

/** It has no default, so that a run which does not set it stores the same options as ever, and resumes. */
export const metricOption = {
  metric: Type.Optional(
    Type.Enum(['hard', 'soft', 'mixed'], {
      description: 'What validations are compared by: hard (the default), soft or mixed',
    }),
  ),
};
