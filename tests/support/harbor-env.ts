/** What Harbor and the command line need to reach the engine. Harbor then sends and fetches nothing. */
export function harborEnv(HOME) {
  const { PATH, DOCKER_HOST, DOCKER_CONFIG } = process.env;
  return {
    PATH,
    DOCKER_HOST,
    DOCKER_CONFIG,
    HOME,
    HARBOR_TELEMETRY: '0',
    LITELLM_LOCAL_MODEL_COST_MAP: 'True',
  };
}
