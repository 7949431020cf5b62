// The form that records a decision on a finding, and the decisions so far.
import { post } from './api.js';
import { h } from './dom.js';
import { redraw } from './urls.js';
import { attempt, badge, card, facts, padded, when } from './widgets.js';

const CHOICES = [
  ['CONFIRMED', 'Confirmed', 'It is real, and keeps failing checks.'],
  ['ACCEPTED', 'Accepted', 'It is real, but later runs pass.'],
  ['FALSE_POSITIVE', 'False', 'It cannot happen, and later runs pass.'],
  ['UNTRIAGED', 'Undecided', 'Withdraws the last decision.'],
];

const REACH = {
  everyError: 'Also the other errors that this kernel has now',
  everyKernel: 'Also the same instructions in other kernels',
};

/** @type {(job: v1.Job, kernel: v1.KernelDetail, fingerprint: string) => HTMLElement} */
function form(job, { kernelId, triage }, fingerprint) {
  const outcome = h('div');
  const submit = attempt(outcome, async () => {
    const { state, reason, everyKernel, everyError } = Object.fromEntries(new FormData(element));
    await post(
      '/v1/triage',
      {},
      {
        jobId: job.id,
        kernelId,
        fingerprint,
        state,
        reason,
        everyKernel: Boolean(everyKernel),
        everyError: Boolean(everyError),
      },
    );
    redraw();
  });
  const choices = CHOICES.filter(([state]) => state !== 'UNTRIAGED' || (triage[0]?.state ?? state) !== state);
  const element = h(
    'form',
    { class: 'stack', submit },
    h(
      'fieldset',
      {},
      h('legend', { class: 'hidden' }, 'Decision'),
      choices.map(([value, words, effect]) =>
        h(
          'label',
          { class: 'check' },
          h('input', { type: 'radio', name: 'state', value, required: true }),
          h('span', {}, words, h('small', { class: 'muted' }, effect)),
        ),
      ),
    ),
    h('label', {}, 'Reason', h('textarea', { name: 'reason', required: true, rows: 2 })),
    h(
      'fieldset',
      {},
      h('legend', { class: 'hidden' }, 'Reach'),
      Object.entries(REACH).map(([name, words]) =>
        h('label', { class: 'check' }, h('input', { type: 'checkbox', name }), words),
      ),
    ),
    outcome,
    h('button', { id: 'save-triage' }, 'Save the decision'),
  );
  return element;
}

/** @type {(job: v1.Job, kernel: v1.KernelDetail, fingerprint: string, caller: v1.Caller) => HTMLElement} */
export const triageCard = (job, kernel, fingerprint, caller) =>
  card(
    'Triage',
    [
      kernel.triage.length > 0 &&
        h(
          'ul',
          { class: 'feed decisions' },
          kernel.triage.map(({ state, author, createTime, reason, kernelId }) =>
            h(
              'li',
              {},
              h(
                'div',
                {},
                badge(state),
                ' ',
                h('span', { class: 'muted' }, facts(author, when(createTime), !kernelId && 'every kernel')),
              ),
              h('p', { class: 'reason' }, reason),
            ),
          ),
        ),
      padded(
        caller.role === 'SUBMIT'
          ? form(job, kernel, fingerprint)
          : h('p', { class: 'muted' }, 'To triage, sign in with a token that has the role submit.'),
      ),
    ],
    job.labels.repository ? `For ${job.labels.repository}` : 'For jobs of no repository',
  );
