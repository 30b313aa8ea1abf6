// The call tree as a flame graph, with the callers on top. A click zooms to a box, or back out to one of its callers.
import { move } from './address.js';
import { LETTER_WIDTH, button, byId, refill } from './dom.js';
import { humanTime, shortName, withoutNamespaces } from './format.js';
import { COMPUTING, looks } from './states.js';
import { DARK_INK } from './theme.js';
import { branches, lineageOf } from './tree.js';
import { view } from './view.js';

const BOX_HEIGHT = 21;
const BOX_WIDTH_MIN = 2;
const LEVELS_MAX = 40;

/** @param {Branch} branch @param {number} left @param {number} width in pixels */
function flameBox(branch, left, width) {
	const { index, name, depth, state, inclusive } = branch;
	const text = shortName(withoutNamespaces(name), Math.floor((width - 8) / LETTER_WIDTH));
	const box = button(text, () => move({ root: index, branch: index }));
	const isCaller = depth < branches[view.root].depth, { colour, dark } = looks[state];
	Object.assign(box.style, { left: `${left}px`, width: `${width}px`, top: `${depth * BOX_HEIGHT}px` });
	if (!isCaller && depth)
		Object.assign(box.style, { backgroundColor: colour, color: dark ? '#fff' : DARK_INK });
	box.classList.toggle('odd', !isCaller && state === COMPUTING && depth % 2 === 1);
	box.title = `${name}: ${humanTime(inclusive)}`;
	box.tabIndex = text ? 0 : -1;
	box.dataset.key = String(index);
	box.setAttribute('aria-label', box.title);
	box.setAttribute('aria-current', String(index === view.branch && index > 0));
	return box;
}

export function showFlame() {
	const root = branches[view.root], width = byId('flame').clientWidth;
	const boxes = lineageOf(root).map(branch => flameBox(branch, 0, width));
	let deepest = root.depth;
	/** Samples can add up to a little more than the time that they lie in.
	 * @param {Branch} parent @param {number} start @param {number} room */
	const placeChildren = ({ children, inclusive, depth }, start, room) => {
		const scale = room / Math.max(inclusive, children.reduce((sum, child) => sum + child.inclusive, 0));
		let left = start;
		for (const child of depth < root.depth + LEVELS_MAX ? children : []) {
			const across = child.inclusive * scale;
			if (!(across >= BOX_WIDTH_MIN))
				break;
			boxes.push(flameBox(child, left, across));
			deepest = Math.max(deepest, child.depth);
			placeChildren(child, left, across);
			left += across;
		}
	};
	placeChildren(root, 0, width);
	byId('flame').style.height = `${(deepest + 1) * BOX_HEIGHT}px`;
	refill('flame', boxes);
}
