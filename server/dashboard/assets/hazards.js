// A branch's hazards, with who brought each in and who fixed it.
import { get } from './api.js';
import { h } from './dom.js';
import { filters, scopeOf, toolbar } from './filters.js';
import { nameFolder, unfoldSwitch } from './names.js';
import { noHistory } from './overview.js';
import { hazardUrl, here, kernelUrl, scope, url } from './urls.js';
import {
  buttonLink,
  card,
  commitFacts,
  empty,
  facts,
  hazardBadge,
  heading,
  link,
  number,
  pager,
  table,
  tabs,
  when,
} from './widgets.js';

/** @type {(commit: v1.Commit | undefined, inFirstRun?: boolean) => import('./dom.js').Leaf[] | undefined} */
export const commitCell = (commit, inFirstRun) =>
  commit && [
    commitFacts(commit),
    h('div', { class: 'muted' }, facts(when(commit.time), inFirstRun && 'kernel’s first run')),
  ];

/** @type {(groups: v1.Hazard[], branch: v1.Branch) => HTMLElement} */
function hazardTable(groups, branch) {
  const name = nameFolder(groups.map(({ kernel }) => kernel));
  const anyFixed = groups.some(({ fixedCommit }) => fixedCommit);
  return table(
    'hazards',
    ['State', 'Kernel', 'Hazards', 'Target', 'First seen', ...(anyFixed ? ['Fixed'] : [])],
    groups.map((hazard) => [
      hazardBadge(hazard),
      link(kernelUrl(hazard.kernelId, scopeOf(branch)), name(hazard.kernel)),
      [
        link(hazardUrl(hazard), hazard.kind),
        hazard.count > 1 && ` and ${number(hazard.count - 1)} like it`,
        h('div', { class: 'muted one-line', title: hazard.message }, hazard.message),
      ],
      hazard.arch,
      commitCell(hazard.firstCommit, hazard.inFirstRun),
      ...(anyFixed ? [commitCell(hazard.fixedCommit)] : []),
    ]),
  );
}

/** @type {import('./main.js').Page} */
export async function hazardsPage({ query, signal }) {
  const { state = 'open', kind, commit, page } = query;
  const fields = {
    ...scope(),
    state: state === 'all' ? '' : state,
    kind,
    commit_id: commit,
    grouped: 'true',
    page_token: page,
  };
  const [{ hazards, branch, nextPageToken }, { branches, targets }] = await Promise.all([
    get('/v1/hazards', fields, signal),
    get('/v1/branches', {}, signal),
  ]);
  return {
    title: 'Hazards',
    body: [
      heading(
        'Hazards',
        'Errors and wrong outputs on a branch. Open pull requests are left out.',
        branch && buttonLink('Hazards CSV', url('/v1/exports/hazards.csv', scopeOf(branch)), 'hazards.csv'),
      ),
      toolbar(
        filters(branches, branch, targets),
        tabs('state', state, [
          ['open', 'Open'],
          ['fixed', 'Fixed'],
          ['dismissed', 'Dismissed'],
          ['all', 'All'],
        ]),
        kind && buttonLink(`✕ Only ${kind}`, here({ kind: '' })),
        commit && buttonLink('✕ Only one commit', here({ commit: '' })),
        unfoldSwitch(hazards.map(({ kernel }) => kernel)),
      ),
      branch
        ? card(
            '',
            hazards.length > 0
              ? hazardTable(hazards, branch)
              : empty('No hazard fits', 'Try another state, target or branch.'),
          )
        : noHistory(branches.length > 0),
      pager(nextPageToken),
    ],
  };
}
