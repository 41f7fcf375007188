/** Shorter values are placeholders such as "EMPTY", and replacing them would mangle ordinary text. */
const SHORTEST_SECRET = 8;

export type Redact = (text: string) => string;

export function redactor(secrets: readonly string[]): Redact {
  const longestFirst = secrets
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    // A reply in JSON spells quotes and backslashes its own way.
    .flatMap((secret) => [...new Set([secret, JSON.stringify(secret).slice(1, -1)])])
    .sort((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce((clean, secret) => clean.replaceAll(secret, '[redacted]'), text);
}
