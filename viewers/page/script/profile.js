// The profile of the window.
import { bringIntoSight, button, make, refill } from './dom.js';
import { withoutNamespaces } from './format.js';
import { looks } from './states.js';
import { countFigure, makeTable, meter, moreRows, percentFigure, tableRow, timeFigure } from './tables.js';
import { isWiderThanView, profileIn } from './totals.js';
import { change, folderOf, view } from './view.js';

const GLANCE_ROWS = 5;

/** @param {string} name */
function findButton(name) {
	const element = button(withoutNamespaces(name) || '-', () => {
		change({ find: view.find === name ? '' : name });
		bringIntoSight('plot');
	}, 'button.link');
	element.title = element.dataset.key = name;
	element.setAttribute('aria-pressed', String(view.find === name));
	return element;
}

/** @param {Profile} profile */
function profileTable({ rows, life }) {
	return makeTable(['name', '', 'self', 'share', 'time', 'calls'], rows.map(({ name, state, calls, time, self }) =>
		tableRow(findButton(name), meter([self / rows[0].self, looks[state].colour]), timeFigure(self),
			percentFigure(self, life), timeFigure(time), countFigure(calls < 0 ? null : calls))));
}

/** Its first rows, beside the timeline.
 * @param {Profile} profile @param {Scope} scope */
function glanceTable({ rows, life }, scope) {
	return makeTable([isWiderThanView(scope) ? 'in the wider window below' : 'in this window', 'self', 'share'],
		rows.slice(0, GLANCE_ROWS).map(({ name, self }) =>
			tableRow(findButton(name), timeFigure(self), percentFigure(self, life))));
}

/** @param {Slice} slice @param {Scope} scope */
export function showProfile(slice, scope) {
	const profile = profileIn(slice, scope), file = `${folderOf(scope)}profile`;
	refill('glance', [!!profile?.rows.length && glanceTable(profile, scope)]);
	if (!profile)
		refill('profile', [make('p.faint', `The page cannot add up this window exactly. ${file} has its figures.`)]);
	else if (!profile.rows.length)
		refill('profile', [make('p.faint', 'No call, region or sample lies here.')]);
	else
		refill('profile', [profileTable(profile), moreRows(profile.more, file)]);
}
