// From the files and words that a user gave to the request for a job. The rules are those of `wavegate submit`.
import { post } from './api.js';
import { shapeText } from './widgets.js';

/** @typedef {'kernels' | 'shapes' | 'launch file' | 'Tensile solutions' | 'helper kernels' | 'array' | 'included source'} Role */

/**
 * @param {File} file
 * @returns {Role}
 */
export function roleOf({ name }) {
  if (/\.ya?ml$/i.test(name)) return 'launch file';
  if (/\.[ct]sv$|shapes.*\.txt$/i.test(name)) return 'shapes';
  if (/\.dat$/i.test(name)) return 'Tensile solutions';
  if (/\.npy$/i.test(name)) return 'array';
  if (/\.(inc|h)$/i.test(name)) return 'included source';
  return name.startsWith('Kernels.so') ? 'helper kernels' : 'kernels';
}

/**
 * Unlike File.text(), it heeds a byte order mark.
 * @param {File} file
 * @returns {Promise<string>}
 */
const readText = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(new Error(`${file.name} cannot be read; choose it again`));
    reader.readAsText(file);
  });

/**
 * The shapes that were typed and those of any shape files, each once.
 * @param {string} typed It may have several of the form MxNxK on a line.
 * @param {File[]} files
 */
export async function readShapes(typed, files) {
  const lists = [{ name: 'Shapes', text: typed.replace(/([x×] *\d+)[ ,;]+(?=\d+ *[x×])/gi, '$1\n') }];
  for (const file of files)
    if (roleOf(file) === 'shapes') lists.push({ name: file.name, text: await readText(file) });
  const answers = await Promise.all(
    lists.filter(({ text }) => text.trim()).map((list) => post('/v1/shapes', {}, list)),
  );
  return [
    ...new Map(answers.flatMap(({ shapes }) => shapes).map((shape) => [shapeText(shape), shape])).values(),
  ];
}

/**
 * The files that a kernel file may refer to. Of Tensile's, those are only the ones with its name or its target.
 * @param {File} input
 * @param {File[]} files
 */
function siblingsOf(input, files) {
  const inputs = files.filter((file) => roleOf(file) === 'kernels');
  const target = input.name.match(/gfx[0-9a-f]+/)?.[0] ?? '';
  return files.filter((file) => {
    const role = roleOf(file);
    if (role === 'Tensile solutions')
      return inputs.length === 1 || input.name.startsWith(file.name.replace(/\.dat$/i, ''));
    return role === 'helper kernels'
      ? file.name.includes(target)
      : role === 'array' || role === 'included source';
  });
}

/**
 * Checks the choice of files, then uploads them.
 * @param {File[]} files
 * @param {(file: File) => Promise<{name: string, sha256: string}>} upload
 */
export async function prepare(files, upload) {
  const launches = files.filter((file) => roleOf(file) === 'launch file');
  // Helper kernels alone are what the user wants checked.
  const inputs = ['kernels', 'helper kernels']
    .map((role) => files.filter((file) => roleOf(file) === role))
    .find((some) => some.length > 0);
  if (!inputs) throw new Error('add a file with kernels: assembly, a code object or a library');
  if (launches.length > 1) throw new Error('a job takes one launch file; remove the others');
  const uploaded = new Map();
  for (const file of files)
    if (!['launch file', 'shapes'].includes(roleOf(file))) uploaded.set(file, await upload(file));
  return {
    inputs: inputs.map((input) => ({
      file: uploaded.get(input),
      siblings: siblingsOf(input, files)
        .filter((file) => file !== input)
        .map((file) => uploaded.get(file)),
    })),
    replay:
      launches.length > 0 ? { launch: await readText(launches[0]), launchName: launches[0].name } : undefined,
  };
}
