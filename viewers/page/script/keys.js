// The timeline's keys, and the buttons that do the same.
import { beginMove } from './address.js';
import { bringIntoSight, byId } from './dom.js';
import { follow, itemNamed, leadsOf, selectAlong, selectMessage } from './pick.js';
import { stepMoment, togglePlay } from './player.js';
import { data } from './run.js';
import { change, currentSlice, pan, showWholeRun, switchTiming, timing, view, zoomRows, zoomTime } from './view.js';

function followPicked() {
	const slice = currentSlice(), item = itemNamed(slice, view.pick), [lead] = item ? leadsOf(slice, item) : [];
	if (lead)
		follow(lead);
}

/** Keys zoom on the moment, unless that is only at the window's edge. */
const keyPivot = () => view.at > view.from && view.at < view.until ? view.at : (view.from + view.until) / 2;
const keyPivotRow = () => (timing().rowOfLane[view.pick?.lane ?? -1] ?? view.row + view.rows / 2 - 0.5) + 0.5;

/** @type {Map<string, () => void>} */
const KEYS = new Map(Object.entries({
	'+': () => zoomTime(0.5, keyPivot()),
	'=': () => zoomTime(0.5, keyPivot()),
	'-': () => zoomTime(2, keyPivot()),
	']': () => zoomRows(0.5, keyPivotRow()),
	'[': () => zoomRows(2, keyPivotRow()),
	'ArrowLeft': () => pan((view.from - view.until) / 5, 0),
	'ArrowRight': () => pan((view.until - view.from) / 5, 0),
	'ArrowUp': () => pan(0, -Math.ceil(view.rows / 5)),
	'ArrowDown': () => pan(0, Math.ceil(view.rows / 5)),
	'0': showWholeRun,
	' ': togglePlay,
	',': () => stepMoment(-1),
	'.': () => stepMoment(1),
	'/': () => byId('find').focus(),
	'g': () => byId('goto').focus(),
	'e': () => selectAlong(1),
	'E': () => selectAlong(-1),
	'm': () => selectMessage(1),
	'M': () => selectMessage(-1),
	'f': followPicked,
	't': () => change({ unfolded: !view.unfolded }),
	'c': () => switchTiming((view.timing + 1) % data.timings.length),
	'Escape': () => change({ pick: null, find: '', finding: 0 }),
}));

/** Keys that a control or the browser has a use for are left to it.
 * @param {KeyboardEvent} event */
function isOurs({ key, target, ctrlKey, metaKey, altKey }) {
	const control = target instanceof Element && target.matches(
		key === ' ' ? 'button, select, input, summary' : key.startsWith('Arrow') ? 'select, input' : '#find, #goto');
	const scrolls = (key === 'ArrowUp' || key === 'ArrowDown') && view.rows === timing().nodes.length;
	const isPlain = !metaKey && ctrlKey === altKey; // both are down for AltGr
	return view.tab === 'timeline' && KEYS.has(key) && !control && !scrolls && isPlain;
}

export function startKeys() {
	document.addEventListener('keydown', event => {
		if (!isOurs(event))
			return;
		event.preventDefault();
		if (!event.repeat)
			beginMove();
		KEYS.get(event.key)?.();
		bringIntoSight('plot');
	});
	for (const element of byId('stage').querySelectorAll('button'))
		if (element.dataset.presses)
			element.addEventListener('click', () => {
				beginMove();
				KEYS.get(element.dataset.presses ?? '')?.();
			});
}
