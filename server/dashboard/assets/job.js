// A job: its progress while it runs, then its results.
import { get, post } from './api.js';
import { causesCard } from './causes.js';
import { fill, h } from './dom.js';
import { gridSection } from './grid.js';
import { baseName } from './mentions.js';
import { breakable } from './names.js';
import { doubtNotice, findingsCard } from './result.js';
import { artifactUrl, compareUrl, go, jobUrl, redraw } from './urls.js';
import {
  attempt,
  buttonLink,
  card,
  counted,
  empty,
  facts,
  heading,
  jobBadge,
  link,
  number,
  originFacts,
  padded,
  problem,
  tile,
  trail,
  when,
} from './widgets.js';

const RETRY_MILLISECONDS = 2000;
const LISTED_FILES = 200;
const LISTED_CAUSES = 1000;

/** @param {v1.Job} job */
function progress({ state, progress: done }) {
  if (state === 'QUEUED' || !done) {
    return [
      h('progress', { 'aria-label': 'Progress' }),
      h('p', {}, 'Waiting for a worker. The ', link('/', 'overview'), ' shows the queue.'),
    ];
  }
  return [
    h('progress', {
      'aria-label': 'Progress',
      max: done.kernels || 1,
      value: done.kernels > 0 && done.kernelsDone,
    }),
    h(
      'p',
      {},
      facts(
        `${number(done.kernelsDone)} of ${counted(done.kernels, 'kernel')}`,
        `${number(done.filesDone)} of ${counted(done.files, 'file')}`,
        done.kernelsCached > 0 && `${number(done.kernelsCached)} from the cache`,
      ),
    ),
  ];
}

/**
 * Keeps the progress up to date, through a restart of the server too, and redraws the page when the job has ended.
 * @param {v1.Job} job
 * @param {AbortSignal} signal
 */
function liveCard(job, signal) {
  const place = h('div', { role: 'status' }, progress(job));
  const follow = async () => {
    while (!signal.aborted) {
      try {
        const now = await get('/v1/jobs/{job_id}', { job_id: job.id, wait_seconds: 1 }, signal);
        if (now.state !== job.state) return redraw();
        fill(place, progress(now));
      } catch (error) {
        fill(place, problem(error));
        await new Promise((resume) => {
          setTimeout(resume, RETRY_MILLISECONDS);
        });
      }
    }
    return undefined;
  };
  follow();
  return card('Progress', padded(place));
}

/** @param {v1.Summary} summary */
const tiles = (summary) =>
  h(
    'div',
    { class: 'tiles' },
    tile('Kernels', summary.kernels, `${number(summary.inconclusive)} not checked in full`),
    tile('Errors', summary.errors, `${number(summary.suppressed)} findings suppressed`),
    tile('Warnings', summary.warnings),
    tile('Replays', summary.replays, `${number(summary.skipped)} skipped`),
    tile('Outputs validated', summary.validated, `${number(summary.mismatched)} wrong`),
  );

/** @param {v1.Summary} summary */
const checkedLine = ({ checked }) => checked?.text && h('p', { id: 'checked' }, `Checked: ${checked.text}.`);

/** @type {(job: v1.Job, artifacts: v1.Artifact[]) => HTMLElement} */
function downloads(job, artifacts) {
  const item = (/** @type {v1.Artifact} */ { name, fileName }) =>
    buttonLink(baseName(fileName || name), artifactUrl(job.id, name), baseName(fileName || name));
  const inputs = artifacts.filter(({ fileName }) => fileName);
  return card(
    'Downloads',
    padded(
      h(
        'div',
        { class: 'stack' },
        h('div', { class: 'actions' }, artifacts.filter(({ fileName }) => !fileName).map(item)),
        job.expired
          ? h('p', { class: 'muted' }, 'The job’s files and log have expired. Its report is kept.')
          : h(
              'details',
              {},
              h('summary', {}, counted(inputs.length, 'uploaded file')),
              h(
                'div',
                { class: 'actions' },
                inputs.slice(0, LISTED_FILES).map(item),
                inputs.length > LISTED_FILES && 'The evidence bundle has the rest.',
              ),
            ),
      ),
    ),
  );
}

/** @param {v1.Job} job */
function details(job) {
  const seconds = (Date.parse(job.endTime ?? '') - Date.parse(job.startTime ?? '')) / 1000;
  return facts(
    Object.keys(job.labels).length > 0 && originFacts(job.labels),
    `submitted by ${job.owner}`,
    when(job.createTime),
    seconds >= 0 && `took ${seconds.toFixed(seconds < 10 ? 1 : 0)} s`,
  );
}

/** @type {import('./main.js').Page} */
export async function jobPage({ path: [id], query, caller, signal }) {
  const key = { job_id: id };
  const [job, { artifacts }] = await Promise.all([
    get('/v1/jobs/{job_id}', key, signal),
    get('/v1/jobs/{job_id}/artifacts', key, signal),
  ]);
  const grid =
    job.summary &&
    (await get(
      '/v1/jobs/{job_id}/grid',
      { ...key, verdict: query.verdict, query: query.q, page_token: query.page },
      signal,
    ));
  const causes =
    job.summary &&
    (await get('/v1/jobs/{job_id}/causes', { ...key, page_size: LISTED_CAUSES }, signal)).causes;
  // With only one kernel to choose from, its findings need no page of their own.
  const only =
    job.summary?.kernels === 1 &&
    (await get('/v1/jobs/{job_id}/kernels/{position}', { ...key, position: 0 }, signal));
  const baseline = job.labels.baseline_job || grid?.previousJobId;
  const outcome = h('div');
  const act = (/** @type {string} */ words, /** @type {() => Promise<unknown>} */ action) =>
    h('button', { type: 'button', click: attempt(outcome, action) }, words);
  const actions = [
    grid && baseline && buttonLink('Before and after', compareUrl(id, baseline)),
    grid && buttonLink('Evidence bundle', artifactUrl(id, 'evidence.zip'), `evidence-${id.slice(0, 8)}.zip`),
    caller.role === 'SUBMIT' &&
      job.endTime &&
      !job.expired &&
      act('Run again', async () => go(jobUrl((await post('/v1/jobs/{job_id}/rerun', key)).id))),
    caller.role === 'SUBMIT' &&
      !job.endTime &&
      caller.name === job.owner &&
      act('Cancel', () => post('/v1/jobs/{job_id}/cancel', key).then(redraw)),
  ];
  return {
    title: baseName(job.title),
    body: [
      trail(link('/jobs', 'Jobs'), h('code', {}, id)),
      heading([jobBadge(job), ' ', h('span', {}, breakable(baseName(job.title)))], details(job), actions),
      outcome,
      job.error &&
        h(
          'div',
          { class: 'notice bad' },
          h('strong', {}, 'Not every file could be checked. Mend these and submit them again:'),
          h('pre', {}, job.error),
        ),
      !job.endTime && liveCard(job, signal),
      job.state === 'CANCELLED' &&
        card('', empty('This job was cancelled', 'It has no report. Run it again to get one.')),
      job.summary &&
        grid &&
        job.summary.kernels > 0 && [
          tiles(job.summary),
          checkedLine(job.summary),
          causes && causes.length > 0 && causesCard(job, causes),
          ...gridSection(job, grid, query),
        ],
      only && only.report && [doubtNotice(only), findingsCard(job, only, only.report)],
      job.endTime && downloads(job, artifacts),
    ],
  };
}
