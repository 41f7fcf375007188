import { execFileSync } from 'node:child_process';
import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { writeAtomically } from '../../harness/files/atomic.ts';
import { RunControl } from '../../harness/run/control.ts';
import { FolderWriter } from '../../harness/store/writer.ts';
import { makeTasks, run, scriptedModel } from '../support/experiment.ts';
import { scratch } from '../support/files.ts';
import { isRoot } from '../support/root.ts';

function smallDisk(size) {
  const folder = scratch();
  execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${size}`, 'none', folder]);
  onTestFinished(() => void execFileSync('umount', ['--lazy', folder]));
  return folder;
}

function fill(disk) {
  expect(() => writeFileSync(join(disk, 'filler'), Buffer.alloc(32 * 2 ** 20))).toThrow('ENOSPC');
}

describe.skipIf(!isRoot)('on a disk that is really full', () => {
  test('a file is written whole or not at all', async () => {
    const disk = smallDisk('64k');
    await expect(writeAtomically(join(disk, 'record'), 'x'.repeat(100_000))).rejects.toThrow('ENOSPC');
    expect(readdirSync(disk)).toEqual([]);
  });

  test('half a line does not spoil the lines after it', async () => {
    const disk = smallDisk('64k');
    const [writer, path] = [await FolderWriter.lock(disk, new RunControl()), join(disk, 'lines')];
    appendFileSync(path, 'first\n');
    expect(() => writer.append(path, `${'x'.repeat(100_000)}\n`)).toThrow('is full');
    writer.append(path, 'second\n');
    await writer.unlock();
    expect(readFileSync(path, 'utf8')).toBe('first\nsecond\n');
  });

  test('the running trials are still stored, no other starts, and none is paid for twice', async () => {
    const [disk, tasks] = [smallDisk('16m'), await makeTasks(12)];
    const model = scriptedModel(({ turn }) => {
      if (model.requests.length === 4) fill(disk);
      return { command: ['seq 3000; echo 42 >answer'][turn] };
    });
    const out = join(disk, 'run');
    const stopped = await run({ tasks, model, out });
    expect([stopped.problems, stopped.rows.vanilla.scored]).toEqual([
      [expect.stringContaining('is full')],
      4,
    ]);
    rmSync(join(disk, 'filler'));
    const { rows, spend } = await run({ tasks, model, out });
    expect([rows.vanilla.comp, rows.vanilla.scored, spend.calls, model.requests.length]).toEqual([
      100, 12, 24, 24,
    ]);
  });

  test('a paid run does not start', async () => {
    const model = scriptedModel(() => {});
    await expect(run({ tasks: await makeTasks(1), model, out: smallDisk('1m') })).rejects.toThrow(
      'needs 8 MiB free',
    );
    expect(model.requests).toEqual([]);
  });
});
