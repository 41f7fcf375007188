import type { CliDescription } from './description.ts';

/** The gateway does the waiting and the retrying, so a CLI must not give up on a request first. */
const PATIENCE_MS = 3_600_000;

const claudeCode: CliDescription = {
  name: 'claude-code',
  summary: 'Claude Code',
  version: '2.1.358',
  install: {
    npm: '@anthropic-ai/claude-code',
    run: ['./node node_modules/@anthropic-ai/claude-code/install.cjs'],
  },
  api: 'anthropic-messages',
  command: `unset CLAUDE_CONFIG_DIR ANTHROPIC_AUTH_TOKEN
exec {toolkit}/node_modules/.bin/claude --print --permission-mode=bypassPermissions --disallowedTools=WebSearch`,
  env: {
    ANTHROPIC_BASE_URL: '{url}',
    ANTHROPIC_API_KEY: '{token}',
    ANTHROPIC_MODEL: '{model}',
    ANTHROPIC_DEFAULT_OPUS_MODEL: '{model}',
    ANTHROPIC_DEFAULT_SONNET_MODEL: '{model}',
    ANTHROPIC_DEFAULT_HAIKU_MODEL: '{model}',
    CLAUDE_CODE_SUBAGENT_MODEL: '{model}',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    API_TIMEOUT_MS: `${PATIENCE_MS}`,
    IS_SANDBOX: '1',
  },
  skills: '.claude/skills',
  tools: { Skill: { skill: 'skill' }, Read: { file: 'file_path' } },
};

const codex: CliDescription = {
  name: 'codex',
  summary: 'Codex CLI',
  version: '0.177.4',
  install: { npm: '@openai/codex' },
  api: 'openai-responses',
  // By default it lists skills by name alone, and a method's work on descriptions would count for nothing.
  command: `unset CODEX_HOME
exec {toolkit}/node {toolkit}/node_modules/.bin/codex exec --dangerously-bypass-approvals-and-sandbox --skip-git-repo-check \\
  --model {model} --disable omit_skill_descriptions --disable image_generation \\
  -c web_search=disabled -c analytics.enabled=false -c model_provider=gateway \\
  -c model_providers.gateway.name=gateway -c model_providers.gateway.base_url={url}/v1 \\
  -c model_providers.gateway.env_key=CODEX_GATEWAY_TOKEN -c model_providers.gateway.stream_idle_timeout_ms=${PATIENCE_MS} -`,
  env: { CODEX_GATEWAY_TOKEN: '{token}' },
  skills: '.agents/skills',
  tools: {
    exec_command: { command: 'cmd', folder: 'workdir' },
    shell_command: { command: 'command', folder: 'workdir' },
    shell: { command: 'command', folder: 'workdir' },
    write_stdin: { command: 'chars' },
    exec: { code: 'input' },
    view_image: { file: 'path' },
  },
};

const qwenCode: CliDescription = {
  name: 'qwen-code',
  summary: 'Qwen Code',
  version: '0.15.10',
  install: { npm: '@qwen-code/qwen-code' },
  api: 'openai-chat',
  command: `echo '{"privacy":{"usageStatisticsEnabled":false},"model":{"generationConfig":{"timeout":${PATIENCE_MS}}}}' > ~/.qwen/settings.json
exec {toolkit}/node {toolkit}/node_modules/.bin/qwen --yolo --auth-type openai`,
  env: { OPENAI_BASE_URL: '{url}/v1', OPENAI_API_KEY: '{token}', OPENAI_MODEL: '{model}' },
  skills: '.qwen/skills',
  tools: {
    skill: { skill: 'skill' },
    read_file: { file: 'file_path' },
    run_shell_command: { command: 'command', folder: 'directory' },
  },
};

const kimiCli: CliDescription = {
  name: 'kimi-cli',
  summary: 'Kimi CLI',
  version: '1.49.0',
  install: { pypi: 'kimi-cli' },
  api: 'openai-chat',
  command: 'exec {toolkit}/python/bin/python -I {toolkit}/python/bin/kimi --print',
  env: {
    KIMI_BASE_URL: '{url}/v1',
    KIMI_API_KEY: '{token}',
    KIMI_MODEL_NAME: '{model}',
    KIMI_DISABLE_TELEMETRY: '1',
  },
  skills: '.kimi/skills',
  tools: { ReadFile: { file: 'path' }, ReadMediaFile: { file: 'path' } },
};

const geminiCli: CliDescription = {
  name: 'gemini-cli',
  summary: 'Gemini CLI',
  version: '0.72.0',
  install: { npm: '@google/gemini-cli' },
  api: 'gemini',
  command: `echo '{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false},"tools":{"exclude":["google_web_search"]}}' > ~/.gemini/settings.json
exec {toolkit}/node {toolkit}/node_modules/.bin/gemini --approval-mode=yolo --skip-trust --model {model}`,
  env: { GOOGLE_GEMINI_BASE_URL: '{url}', GEMINI_API_KEY: '{token}' },
  skills: '.gemini/skills',
  tools: {
    activate_skill: { skill: 'name' },
    read_file: { file: 'file_path' },
    read_many_files: { file: 'include' },
    run_shell_command: { command: 'command', folder: 'dir_path' },
  },
};

export const CLIS: readonly CliDescription[] = [claudeCode, codex, qwenCode, kimiCli, geminiCli];
