// Holds all that a copied page shows of seeded windows and selections against the files.
// $EXACT lists the pages as NAME:WINDOWS, for NAME.html and NAME.aims.
import assert from 'node:assert/strict';
import { ns, sameRows, tables, test, valueOf, valuesIn } from './suite.js';

/** In nanoseconds. The page zooms no further. */
const SHORTEST_WINDOW = 10;

/** From 0 to 1. @param {number} seed */
function randomFrom(seed) {
	let state = seed;
	return () => (state = state * 48271 % 2147483647) / 2147483647;
}

/** @typedef {{from: number, until: number, first: number, last: number}} Part a time, and nodes by their rows */

/** @param {string} folder @param {Part} whole @returns {Part} */
function partOf(folder, whole) {
	const [, from, until] = /time\/([\d.]+)-([\d.]*)\//.exec(folder) ?? [];
	const [, first, last = first] = /only\/(\d+)(?:-(\d+))?/.exec(folder) ?? [];
	return {
		from: from ? ns(from) : whole.from, until: until ? ns(until) : whole.until,
		first: Number(first ?? whole.first), last: Number(last ?? whole.last),
	};
}

/** Of any size. Half of them have ends on round times, where invented events lie; and some reach an end of the whole.
 * @param {Part} outer @param {() => number} random @returns {Part} */
function randomPart({ from, until, first, last }, random) {
	const length = Math.max(SHORTEST_WINDOW, Math.ceil((until - from) * 1000 ** -random()));
	const unit = random() < 0.5 && length > 2e4 ? 1e4 : 1;
	const place = Math.max(0, Math.min(1, 1.3 * random() - 0.15)), start = from + (until - from - length) * place;
	const count = random() < 0.3 ? last - first + 1 : Math.ceil((last - first + 1) ** random() - 0.5);
	const row = first + Math.floor(random() ** 2 * (last - first + 2 - count));
	return {
		from: Math.max(from, Math.floor(start / unit) * unit),
		until: Math.min(until, Math.ceil((start + length) / unit) * unit),
		first: row, last: row + count - 1,
	};
}

/** @param {import('./browser.js').Viewer} viewer */
async function readPage(viewer) {
	await viewer.page.locator('#matrix').dispatchEvent('keydown', { key: 'Enter' });
	const texts = await viewer.page.evaluate(() => {
		const text = id => document.querySelector(id).textContent;
		const figures = id => [...document.querySelectorAll(`${id} data`)]
			.map(({ value, textContent }) => ({ value: Number(value), text: textContent }));
		return {
			window: text('#path'), folder: text('#scope code').replace('./', ''), scope: text('#scope'),
			isSummary: !text('#detail').startsWith('Every event'), moment: text('#moment'), cellName: text('#cell'),
			traffic: figures('#traffic'), cell: figures('#cell'), found: figures('#found'),
		};
	});
	return { ...texts, profile: await valuesIn(viewer, '#profile'), glance: await valuesIn(viewer, '#glance') };
}

/** A summary leaves out the shares where there are threads, and a count that a folded line makes uneven. */
function checkProfile({ profile, glance, isSummary, folder }, rows, hasThreads) {
	const blanks = new Map(profile.map(([name, , share, , calls]) => [name, [share === null, calls === null]]));
	sameRows(profile, rows.filter(({ calls, time }) => calls || time).map(({ name, self, percent, time, calls }) => {
		const [noShare, noCalls] = isSummary && blanks.get(name) || [];
		const mayFold = /^(MPI_Test|MPI_Iprobe|write|read)/.test(name);
		return [name, ns(self), noShare && hasThreads ? null : percent, ns(time), noCalls && mayFold ? null : calls];
	}), `${folder}profile`);
	assert.deepEqual(glance, profile.slice(0, 5).map(row => row.slice(0, 3)));
}

function checkMatrix({ traffic, cell, cellName, folder }, rows) {
	const sums = some => ['bytes', 'messages'].map(column => some.reduce((sum, row) => sum + row[column], 0));
	sameRows([traffic.slice(0, 2).map(valueOf)], [rows.length ? sums(rows) : []], `${folder}comm/matrix`);
	if (!rows.length)
		return;
	const [from, to] = [...cellName.split(':')[0].matchAll(/(\d+)(?:-(\d+))?/g)].map(([, a, b = a]) => [+a, +b]);
	const within = ([first, last], node) => node >= first && node <= last, cells = new Map();
	sameRows([cell.map(valueOf)], [sums(rows.filter(row => within(from, row.from) && within(to, row.to)))], cellName);
	const size = 2 ** Math.ceil(Math.log2(Math.max(from[1] - from[0], to[1] - to[0]) + 1));
	for (const row of rows) {
		const key = [row.from, row.to].map(node => Math.floor(node / size)).join();
		cells.set(key, (cells.get(key) ?? 0) + row.bytes);
	}
	assert.equal(valueOf(traffic[2]), Math.max(...cells.values()));
}

/** The moment is the window's start. */
function checkMoment({ isSummary, moment }, { from, first, last }, messages) {
	if (isSummary)
		return assert.doesNotMatch(moment, /\d/);
	const unreceived = messages.filter(({ sent, received, to }) =>
		to >= first && to <= last && ns(sent) <= from && (received === undefined || from < ns(received)));
	return assert.equal(Number(/([\d,]+) messages? unreceived/.exec(moment)?.[1].replaceAll(',', '') ?? 0),
		unreceived.length);
}

/** The figures are of the window itself, or say that they are of one around it. */
function checkScope({ window, folder, scope, isSummary }, part, whole) {
	const shown = partOf(folder, whole);
	assert.deepEqual(partOf(window, whole), part);
	assert.ok(shown.from <= part.from && shown.until >= part.until && shown.first <= part.first &&
		shown.last >= part.last);
	assert.equal(scope.startsWith('A wider window'), folder !== window.replace('./', ''));
	assert.ok(isSummary || !scope.startsWith('A wider window'));
}

/** @param {import('./browser.js').Viewer} viewer @param {Part} whole */
async function partsBehindButtons(viewer, whole) {
	const parts = [];
	for (const button of await viewer.page.locator('#diagnosis > article .finding, #closeups button').all()) {
		await button.dispatchEvent('click');
		parts.push(partOf(await viewer.text('#path'), whole));
	}
	return parts;
}

/** First the whole run and the parts that the page's buttons lead to. Every other later window lies in such a part.
 * @param {import('./browser.js').Viewer} viewer @param {string} name @param {number} windows */
async function checkWindows(viewer, name, windows) {
	const trace = `${name}.aims`, random = randomFrom(20261230);
	const [info, profile, matched, unmatched] = await tables(trace, 'info', 'profile', 'comm/messages',
		'comm/unmatched');
	const whole = { from: ns(info.start), until: ns(info.end), first: 0, last: info.nodes - 1 };
	const messages = matched.concat(unmatched.filter(({ kind }) => kind === 'send').map(({ time, to }) =>
		({ sent: time, to })));
	const counted = profile.filter(({ calls }) => calls), seen = { summaries: 0, events: 0, counts: 0 };
	await viewer.open(`${name}.html`);
	const isSummary = (await viewer.text('#detail')).startsWith('A summary');
	const parts = [whole, ...await partsBehindButtons(viewer, whole)];
	let checking = Promise.resolve();
	for (let i = 0; i < windows; i++) {
		const part = parts[i] ?? randomPart(i % 2 ? parts[(i >> 1) % parts.length] : whole, random);
		const wanted = counted[Math.floor(random() * counted.length)].name;
		await viewer.go(`#time=${part.from / 1e9}-${part.until / 1e9}&rows=${part.first}-${part.last}`
			.replace(/[\d.]+e-\d+/g, number => Number(number).toFixed(9)) + `&find=${encodeURIComponent(wanted)}`);
		const shown = await readPage(viewer);
		await checking;
		checking = tables(trace, `${shown.folder}profile`, `${shown.folder}comm/matrix`).then(([rows, matrix]) => {
			checkScope(shown, part, whole);
			checkProfile(shown, rows, info.threads > info.nodes);
			checkMatrix(shown, matrix);
			checkMoment(shown, part, messages);
			for (const figure of shown.found)
				assert.equal(valueOf(figure), rows.find(row => row.name === wanted).calls);
			seen[shown.isSummary ? 'summaries' : 'events']++;
			seen.counts += shown.found.length;
		});
		checking.catch(() => {}); // it is awaited in the next turn
	}
	await checking;
	console.log(`# ${name}: ${seen.summaries} from a summary, ${seen.events} from events, ${seen.counts} counts`);
	assert.ok(seen.counts > windows / 10 && seen.events > windows / 10 && (!isSummary || seen.summaries > windows / 5));
}

for (const [name, windows] of process.env.EXACT.split(' ').map(pair => pair.split(':')))
	test(`each figure of ${windows} windows and selections equals the files': ${name}`,
		viewer => checkWindows(viewer, name, Number(windows)));
