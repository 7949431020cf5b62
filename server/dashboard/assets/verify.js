// The form that uploads files and starts a job.
import { post } from './api.js';
import { fill, h } from './dom.js';
import { prepare, readShapes, roleOf } from './submission.js';
import { go, jobUrl } from './urls.js';
import { attempt, card, empty, heading, number, padded, table } from './widgets.js';

/** @param {Map<string, File>} files By name. The picker keeps it up to date. */
function filePicker(files) {
  const list = h('div');
  const show = () =>
    fill(
      list,
      files.size > 0 &&
        table(
          'uploads',
          ['File', 'Taken as', 'Bytes', ''],
          [...files.values()].map((file) => {
            const click = () => {
              files.delete(file.name);
              show();
              input.focus();
            };
            return [
              h('code', {}, file.name),
              roleOf(file),
              number(file.size),
              h(
                'button',
                { type: 'button', class: 'quiet', 'aria-label': `Remove ${file.name}`, click },
                'Remove',
              ),
            ];
          }),
        ),
    );
  // The input covers the whole zone, so the browser itself takes what is dropped there.
  const change = () => {
    for (const file of Array.from(input.files ?? [])) files.set(file.name, file);
    input.value = '';
    show();
  };
  const input = h('input', { type: 'file', id: 'files', multiple: true, change });
  return [
    h(
      'label',
      { class: 'drop' },
      input,
      h('strong', {}, 'Drop files here, or choose them'),
      h(
        'span',
        { class: 'muted' },
        'Assembly, code objects or libraries. For replay, add a launch file (.yaml) or a Tensile file’s .dat.',
      ),
    ),
    list,
  ];
}

/** @type {(words: string, control: HTMLElement, hint: string) => HTMLElement} */
const field = (words, control, hint) => h('label', {}, words, control, h('small', { class: 'muted' }, hint));

/** @type {import('./main.js').Page} */
export async function verifyPage({ caller, signal }) {
  const title = 'Verify now';
  if (caller.role !== 'SUBMIT') {
    return {
      title,
      body: [
        heading(title),
        card(
          '',
          empty('You may only read', 'To upload kernels, sign in with a token that has the role submit.'),
        ),
      ],
    };
  }
  /** @type {Map<string, File>} */
  const files = new Map();
  const shapes = h('textarea', {
    id: 'shapes',
    rows: 3,
    placeholder: '256x256x64\n512x512x300x2',
    spellcheck: 'false',
  });
  const arch = h('input', { id: 'arch', placeholder: 'gfx942', spellcheck: 'false' });
  const kernels = h('input', { id: 'kernels', placeholder: '*MT128x128*', spellcheck: 'false' });
  const only = h(
    'select',
    { id: 'only' },
    [
      ['ANALYSIS_UNSPECIFIED', 'Static pass and replay'],
      ['STATIC', 'Static pass alone'],
      ['REPLAY', 'Replay alone'],
    ].map(([value, words]) => h('option', { value }, words)),
  );
  const outcome = h('div', { role: 'status' });
  const submit = attempt(outcome, async () => {
    const options = {
      shapes: await readShapes(shapes.value, [...files.values()]),
      arch: arch.value.trim(),
      kernels: kernels.value.match(/\S+/g),
      only: only.value,
    };
    const { inputs, replay } = await prepare([...files.values()], async (file) => {
      fill(outcome, `Uploading ${file.name}…`);
      return { name: file.name, sha256: (await post('/v1/blobs', {}, file)).sha256 };
    });
    const job = await post('/v1/jobs', {}, { inputs, options: { ...options, replay } });
    if (!signal.aborted) go(jobUrl(job.id));
  });
  return {
    title,
    body: [
      h(
        'div',
        { class: 'narrow stack' },
        heading(title, 'The result counts in no branch’s history.'),
        card(
          '',
          padded(
            h(
              'form',
              { class: 'stack', submit },
              filePicker(files),
              field(
                'Shapes',
                shapes,
                'MxNxK or MxNxKxBATCH, or paste a table or benchmark commands. Without any, a Tensile kernel gets shapes derived from its tile.',
              ),
              h(
                'div',
                { class: 'fields' },
                field('Target', arch, 'If the file names none.'),
                field('Kernels', kernels, 'Globs. Empty checks them all.'),
                field('Analyses', only, 'Replay needs to know the launch.'),
              ),
              outcome,
              h('button', { class: 'primary' }, 'Verify'),
            ),
          ),
        ),
      ),
    ],
  };
}
