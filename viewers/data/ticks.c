#include "viewers/data/ticks.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const double slack = 1e-9;

static int decimals_for(double step)
{
	return (int)fmax(0, -floor(log10(step) + slack));
}

struct ticks plain_ticks(double low, double high, double most, double finest)
{
	double least = fmax((high - low) / fmax(most, 1), finest), power = pow(10, floor(log10(least)));
	double ratio = least / power - slack;
	struct ticks ticks = {.step = power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10), .unit = 1};
	ticks.first = (ceil(low / ticks.step - slack) + 0.0) * ticks.step; /* adding zero turns -0 into 0 */
	ticks.count = (size_t)fmax(0, floor((high - ticks.first) / ticks.step + slack) + 1);
	ticks.decimals = decimals_for(ticks.step);
	return ticks;
}

static struct ticks time_ticks_among(double low, double high, double most)
{
	static const char *const names[] = {"ns", "us", "ms", "s"};
	int power = (int)fmin(3, fmax(0, floor(log10(fmax(high, 1)) / 3)));
	struct ticks ticks = plain_ticks(low, high, most, fmax(1, 8 * DBL_EPSILON * high));
	ticks.unit = pow(1000, power);
	ticks.unit_name = names[power];
	ticks.decimals = decimals_for(ticks.step / ticks.unit);
	return ticks;
}

struct ticks time_ticks(double low, double high, double room)
{
	enum { MOST = 10, GAP = 4 };
	struct ticks ticks = time_ticks_among(low, high, MOST);
	double most = room / (double)(strlen(tick_label(&ticks, ticks.count).text) + GAP);
	return most >= MOST ? ticks : time_ticks_among(low, high, most);
}

struct phrase tick_label(const struct ticks *ticks, size_t i)
{
	return phrase_of("%.*f", ticks->decimals, tick_value(ticks, i) / ticks->unit);
}
