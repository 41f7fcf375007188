// Coverage of the 95% intervals, and false alarms of the paired test, in simulated studies.
import { calibrate, DESIGNS } from '../support/simulate.ts';

const STUDIES = 200;
const rows = Object.entries(DESIGNS).map(([name, design]) => ({ name, ...calibrate(design, STUDIES) }));
const average = (field) => rows.reduce((sum, row) => sum + row[field], 0) / rows.length;
const all = [
  ...rows,
  { name: 'average', coverage: average('coverage'), falseAlarms: average('falseAlarms') },
];
console.table(
  all.map(({ name, coverage, falseAlarms }) => ({
    name,
    'coverage %': +coverage.toFixed(1),
    'false alarms %': +falseAlarms.toFixed(1),
  })),
);
