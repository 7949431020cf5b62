// Lists of jobs.
import { get } from './api.js';
import { h } from './dom.js';
import { filters, toolbar } from './filters.js';
import { baseName } from './mentions.js';
import { jobUrl, scope } from './urls.js';
import {
  card,
  empty,
  heading,
  jobBadge,
  link,
  number,
  originFacts,
  pager,
  table,
  tabs,
  when,
} from './widgets.js';

/** @type {(fields: import('./urls.js').Fields, signal: AbortSignal) => Promise<v1.ListJobsResponse>} */
export function listJobs(fields, signal) {
  const { repository, branch } = scope();
  return get('/v1/jobs', { 'labels.repository': repository, 'labels.branch': branch, ...fields }, signal);
}

/** @param {v1.Job[]} jobs */
export function jobTable(jobs) {
  if (jobs.length === 0) {
    return empty(
      'No jobs here',
      link('/verify', 'Verify a kernel now'),
      ', or run ',
      h('code', {}, 'wavegate submit FILE'),
      '.',
    );
  }
  return table(
    'jobs',
    ['Verdict', 'Job', 'Kernels', 'Errors', 'Created'],
    jobs.map((job) => [
      jobBadge(job),
      [
        h('a', { href: jobUrl(job.id), class: 'one-line', title: job.title }, baseName(job.title)),
        h(
          'div',
          { class: 'muted' },
          Object.keys(job.labels).length > 0 ? originFacts(job.labels) : `by ${job.owner}`,
        ),
      ],
      number(job.progress?.kernels ?? 0),
      job.summary && number(job.summary.errors),
      when(job.createTime),
    ]),
  );
}

/** @type {import('./main.js').Page} */
export async function jobsPage({ query: { show = '', page }, signal }) {
  const field = ['hazard', 'inconclusive'].includes(show) ? 'verdict' : 'state';
  const [{ jobs, nextPageToken }, { branches }] = await Promise.all([
    listJobs({ [field]: show, page_token: page }, signal),
    get('/v1/branches', {}, signal),
  ]);
  return {
    title: 'Jobs',
    body: [
      heading('Jobs'),
      toolbar(
        filters(branches, 'any'),
        tabs('show', show, [
          ['', 'All'],
          ['hazard', 'Hazard'],
          ['inconclusive', 'Inconclusive'],
          ['failed', 'Failed'],
          ['running', 'Running'],
          ['queued', 'Queued'],
        ]),
      ),
      card('', jobTable(jobs)),
      pager(nextPageToken),
    ],
  };
}
