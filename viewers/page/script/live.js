// A page of a running job loads itself anew from the mount, for as long as nobody is looking closely.
import { viewFragment } from './address.js';
import { byId, inputById, setText } from './dom.js';
import { data, traceFolder } from './run.js';
import { timing, view, viewEvents } from './view.js';

const PAUSE_MILLISECONDS = 3000;
/** The pause is at least so many times as long as the page took to make, so that it costs the job little. */
const REST_FACTOR = 10;

let wasTouched = false, momentBefore = 0;

function isLookedAt() {
	const { whole } = timing();
	return view.from > whole.from || view.until < whole.until || view.pick !== null ||
		view.finding > 0 || view.find !== '' || view.branch > 0;
}

function showPause() {
	setText('live-state', isLookedAt() ? 'running; it waits while you look closely' : 'running');
}

function keepUp() {
	const isBusy = wasTouched || view.at !== momentBefore || isLookedAt();
	if (traceFolder && inputById('keep-up').checked && !isBusy && !document.hidden) {
		history.replaceState(null, '', viewFragment());
		location.reload();
	}
	wasTouched = false;
	momentBefore = view.at;
}

export function startLive() {
	if (!data.running || !traceFolder)
		return;
	byId('live').hidden = false;
	momentBefore = view.at;
	showPause();
	viewEvents.addEventListener('change', showPause);
	for (const gesture of ['pointerdown', 'keydown', 'wheel'])
		addEventListener(gesture, () => void (wasTouched = true), { passive: true });
	setInterval(keepUp, Math.max(PAUSE_MILLISECONDS, REST_FACTOR * performance.now()));
}
