import { SKILLS_FOLDER } from '../../harness/agent.ts';
import type { Library } from '../../harness/library/library.ts';
import { type Skill, skillBody } from '../../harness/library/skill.ts';

export const PROMPTS = {
  role: 'You are working alone in a Linux sandbox. Carry out the task by running shell commands. Each command starts in a new shell, so only files last from one to the next. Nobody will answer questions.',
  native:
    'Run commands with the bash tool. When the task is done, reply with a short summary and no tool call.',
  text: 'To run a command, end your reply with one fenced block, like this:\n```bash\nls -l\n```\nYou will then get its output. When the task is done, reply with a short summary and no block.',
  skills:
    'These skills hold what is known about tasks of their kind. If one fits the task, read its file before you start, and follow it. Paths in a skill are relative to its folder.',
  skillsInFull: '# Skills\n\nWhat follows has been learned from tasks of this kind. Apply it.',
} as const;

export function systemPrompt(mode: 'native' | 'text', skills: readonly Skill[]): string {
  const listed = skills.map(
    ({ name, description }) => `- ${name} (${SKILLS_FOLDER}/${name}/SKILL.md): ${description}`,
  );
  const parts = [PROMPTS.role, PROMPTS[mode]];
  return [...parts, ...(listed.length > 0 ? [[PROMPTS.skills, ...listed].join('\n')] : [])].join('\n\n');
}

/** With no tool to open a file, the model is shown every text file of the library. */
export function episodePrompt(system: string, library: Library): string {
  const files = [...library.files].flatMap(([path, { text }]) =>
    text ? `## ${path}\n\n${skillBody(text)}` : [],
  );
  return files.length > 0 ? [system, PROMPTS.skillsInFull, ...files].join('\n\n') : system;
}
