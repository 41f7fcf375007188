import type { ApiName } from '../../../harness/models/model.ts';
import { anthropicMessages } from './anthropic-messages.ts';
import type { Api } from './api.ts';
import { gemini } from './gemini.ts';
import { openaiChat } from './openai-chat.ts';
import { openaiResponses } from './openai-responses.ts';

export const APIS: Readonly<Record<ApiName, Api>> = {
  'anthropic-messages': anthropicMessages,
  'openai-responses': openaiResponses,
  'openai-chat': openaiChat,
  gemini,
};
