// The bar above every page.
import { request } from './api.js';
import { fill, h } from './dom.js';
import { here, redraw, scope, url } from './urls.js';
import { searchBox } from './widgets.js';

const SECTIONS = [
  ['', 'Overview'],
  ['hazards', 'Hazards'],
  ['kernels', 'Kernels'],
  ['jobs', 'Jobs'],
  ['verify', 'Verify now'],
];
const THEMES = ['auto', 'light', 'dark'];

function themeButton() {
  const show = () => {
    const theme = localStorage.getItem('theme') ?? THEMES[0];
    document.documentElement.dataset.theme = theme;
    return `Theme: ${theme}`;
  };
  const click = () => {
    localStorage.setItem(
      'theme',
      THEMES[(THEMES.indexOf(document.documentElement.dataset.theme ?? '') + 1) % THEMES.length],
    );
    fill(button, show());
  };
  const button = h('button', { type: 'button', class: 'quiet', click }, show());
  return button;
}

/** @param {v1.Caller} caller */
function account(caller) {
  if (!caller.name) return h('a', { href: here({ 'sign-in': 1 }) }, 'Sign in');
  const click = () => request('/session', { method: 'DELETE' }).finally(redraw);
  return [
    h('span', { class: 'who', title: `Role: ${caller.role.toLowerCase()}` }, caller.name),
    h('button', { type: 'button', class: 'quiet', click }, 'Sign out'),
  ];
}

/** @param {v1.Caller | undefined} caller */
export function topBar(caller) {
  const section = location.pathname.split('/')[1];
  return [
    h(
      'a',
      { class: 'brand', href: '/' },
      h('img', { src: '/assets/icon.svg', alt: '', width: 22, height: 22 }),
      'wavegate',
    ),
    caller &&
      h(
        'nav',
        { 'aria-label': 'Sections' },
        SECTIONS.map(([name, words]) =>
          h('a', { href: url(`/${name}`, scope()), 'aria-current': name === section && 'page' }, words),
        ),
      ),
    caller && searchBox('find', 'Find a kernel  ( / )', '', (q) => url('/kernels', { q })),
    h('div', { class: 'account' }, themeButton(), caller && account(caller)),
  ];
}
