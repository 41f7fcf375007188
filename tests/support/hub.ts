import { serve } from './server.ts';

/** A stand-in for the Hugging Face hub, with one data set at one revision. */
export function serveHub(repo, revision, files, { token, failOnce } = {}) {
  let failed = false;
  return serve(({ url, headers }) => {
    const path = decodeURIComponent(url.split('?')[0]);
    if (token && headers.authorization !== `Bearer ${token}`)
      return { status: 401, body: { error: 'Gated' } };
    if (path === `/api/datasets/${repo}/tree/${revision}`) {
      return {
        body: Object.entries(files).map(([name, text]) => ({
          type: 'file',
          path: name,
          size: Buffer.byteLength(text),
          oid: '0',
        })),
      };
    }
    const name = path.replace(`/datasets/${repo}/resolve/${revision}/`, '');
    if (!(name in files)) return { status: 404, body: { error: 'Not found' } };
    const bytes = Buffer.from(files[name]);
    const [from = 0, to = bytes.length - 1] = headers.range?.match(/\d+/g).map(Number) ?? [];
    const cut = name === failOnce && to > 0 && !failed;
    failed ||= cut;
    const range = {
      etag: '"0"',
      'content-type': 'application/octet-stream',
      'content-range': `bytes ${from}-${to}/${bytes.length}`,
    };
    return { status: 206, headers: range, body: bytes.subarray(from, cut ? 1 : to + 1) };
  });
}
