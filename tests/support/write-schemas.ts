import { writeFileSync } from 'node:fs';
import { SCHEMA_FILES, SCHEMA_FOLDER } from './schemas.ts';

for (const [name, text] of SCHEMA_FILES) writeFileSync(new URL(name, SCHEMA_FOLDER), text);
