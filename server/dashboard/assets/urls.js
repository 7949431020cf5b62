// The addresses of pages, and of what lies outside the server.

/** @typedef {Record<string, string | number | null | undefined>} Fields */

/**
 * @param {string} pattern A path in which braces name fields.
 * @param {Fields} fields The others go into the query, unless they are empty.
 */
export function url(pattern, fields = {}) {
  const rest = { ...fields };
  const path = pattern.replace(/\{(\w+)\}/g, (_, name) => {
    delete rest[name];
    return encodeURIComponent(String(fields[name]));
  });
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(rest)) if (value || value === 0) query.set(name, String(value));
  return String(query) ? `${path}?${query}` : path;
}

/**
 * This page's address with some of its query changed, on its first page unless `changes` names another.
 * @param {Fields} changes
 */
export function here(changes) {
  const query = Object.fromEntries(new URLSearchParams(location.search));
  return url(location.pathname, { ...query, page: '', ...changes });
}

/** The filters that follow the user from page to page. */
export function scope() {
  const query = new URLSearchParams(location.search);
  const [repository, branch, target] = ['repository', 'branch', 'target'].map(
    (name) => query.get(name) ?? '',
  );
  return { repository, branch, target };
}

/** @param {string} address Of a page to show. */
export function go(address) {
  history.pushState(null, '', address);
  redraw();
}

export function redraw() {
  dispatchEvent(new PopStateEvent('popstate'));
}

/** @param {string} job */
export const jobUrl = (job) => url('/jobs/{job}', { job });

/** @type {(job: string, name: string) => string} */
export const artifactUrl = (job, name) => url('/v1/jobs/{job}/artifacts/{name}', { job, name });

/** @type {(job: string, position: number) => string} */
export const resultUrl = (job, position) => url('/jobs/{job}/kernels/{position}', { job, position });

/** @type {(job: string, fingerprint: string, kernel: string) => string} */
export const findingUrl = (job, fingerprint, kernel) =>
  url('/jobs/{job}/findings/{fingerprint}', { job, fingerprint, kernel });

/** @type {(job: string, baseline: string, fields?: Fields) => string} */
export const compareUrl = (job, baseline, fields) =>
  url('/jobs/{job}/compare/{baseline}', { job, baseline, ...fields });

/** @type {(id: string, fields?: Fields) => string} */
export const kernelUrl = (id, fields) => url('/kernels/{id}', { id, ...fields });

/** @param {v1.Hazard} hazard A wrong output is no finding, so its job's grid shows it. */
export const hazardUrl = (hazard) =>
  hazard.kind === 'wrong-output'
    ? url('/jobs/{job}', { job: hazard.jobId, q: hazard.kernel })
    : findingUrl(hazard.jobId, hazard.fingerprint, hazard.kernelId);

/**
 * A commit's or a pull request's page, or nothing. Labels are users' text, so only a web address will do.
 * @param {{repository: string, repositoryUrl: string}} origin
 * @param {'commit' | 'pull'} kind
 * @param {string} name
 */
export function forgeUrl({ repository, repositoryUrl }, kind, name) {
  const home =
    repositoryUrl ||
    (/^[\w.-]+\/[\w.-]+$/.test(repository) ? `https://github.com/${repository}` : repository);
  const fits = kind === 'pull' ? /^\d+$/ : /^[0-9a-f]{7,64}$/i;
  return /^https?:\/\//.test(home) && fits.test(name)
    ? `${home.replace(/(\.git)?\/?$/, '')}/${kind}/${name}`
    : undefined;
}
