// Light or dark: the system's choice, until the reader makes another.
import { byId } from './dom.js';

/** The style sheet's colours, for the canvases. */
export const inks = { ink: '', faint: '', rule: '', paper: '', well: '', accent: '', isDark: false };

/** For what is drawn over the states, whose colours are the same in both themes. */
export const DARK_INK = '#1a1a1a';

/** A grey that shows on both papers. */
export const NEUTRAL = '#9aa1ab';

const prefersDark = matchMedia('(prefers-color-scheme: dark)');

/** @param {boolean} isDark */
function applyTheme(isDark) {
	document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
	const style = getComputedStyle(document.documentElement);
	for (const name of /** @type {const} */ (['ink', 'faint', 'rule', 'paper', 'well', 'accent']))
		inks[name] = style.getPropertyValue(`--${name}`).trim();
	inks.isDark = isDark;
	byId('theme').textContent = isDark ? 'Light' : 'Dark';
}

/** The choice is kept in the window's name, which outlasts a reload and needs no storage.
 * @param {() => void} redraw */
export function startTheme(redraw) {
	const apply = () => applyTheme(window.name === 'dark' || (window.name !== 'light' && prefersDark.matches));
	apply();
	prefersDark.addEventListener('change', () => {
		apply();
		redraw();
	});
	byId('theme').addEventListener('click', () => {
		window.name = inks.isDark ? 'light' : 'dark';
		apply();
		redraw();
	});
}
