/* A layer of fuel burns along the floor of a square chamber, and its heat spreads upwards. Each rank has one strip of
 * the grid. This is the program of aimsfs-tutorial(7), which finds its two faults.
 *
 *	usage: flame [CELLS-A-SIDE [STEPS]]
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum direction { HORIZONTAL, VERTICAL };
enum { SUBSTEPS = 100 };

static const enum direction cut = HORIZONTAL;
static const double FUEL_DEPTH = 0.25, COLD = 300, LIT = 900, IGNITION = 600;

struct cell {
	double temperature, fuel;
};

static int rank, ranks, side, lines;

/* A strip has a spare line on either side, for its neighbours' edges. */
static struct cell *line(struct cell *strip, int i)
{
	return strip + (size_t)(i + 1) * (size_t)side;
}

static struct cell *new_strip(int first_line)
{
	struct cell *strip = calloc((size_t)(lines + 2) * (size_t)side, sizeof *strip);
	if (!strip)
		exit(EXIT_FAILURE);
	for (int i = -1; i <= lines; i++)
		for (int k = 0; k < side; k++) {
			int height = cut == HORIZONTAL ? first_line + i : k;
			int has_fuel = height < FUEL_DEPTH * side;
			line(strip, i)[k] = (struct cell){has_fuel ? LIT : COLD, has_fuel};
		}
	return strip;
}

static void trade(struct cell *edge, struct cell *spare, int peer)
{
	MPI_Send(edge, 2 * side, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
	MPI_Recv(spare, 2 * side, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void exchange(struct cell *strip)
{
	if (rank > 0)
		trade(line(strip, 0), line(strip, -1), rank - 1);
	if (rank < ranks - 1)
		trade(line(strip, lines - 1), line(strip, lines), rank + 1);
}

/* No heat passes through the walls. */
static void conduct(struct cell *next, struct cell *strip)
{
	for (int i = 0; i < lines; i++) {
		struct cell *own = line(strip, i);
		struct cell *before = rank == 0 && i == 0 ? own : line(strip, i - 1);
		struct cell *after = rank == ranks - 1 && i == lines - 1 ? own : line(strip, i + 1);
		for (int k = 0; k < side; k++) {
			double around = before[k].temperature + after[k].temperature + own[k - (k > 0)].temperature +
					own[k + (k < side - 1)].temperature;
			line(next, i)[k] = (struct cell){(own[k].temperature + around) / 5, own[k].fuel};
		}
	}
}

/* The reaction is much quicker than the conduction, so it takes many small steps. */
static void burn(struct cell *cell)
{
	for (int i = 0; i < SUBSTEPS; i++) {
		double burnt = 1e-3 * cell->fuel * cell->temperature / (cell->temperature + 4000);
		cell->fuel -= burnt;
		cell->temperature += 1500 * burnt;
	}
}

static double react(struct cell *strip)
{
	double sum = 0;
	for (struct cell *cell = line(strip, 0); cell < line(strip, lines); cell++) {
		if (cell->fuel > 0 && cell->temperature > IGNITION)
			burn(cell);
		sum += cell->temperature;
	}
	return sum;
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	side = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 240;
	int steps = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 200, first_line = side * rank / ranks;
	lines = side * (rank + 1) / ranks - first_line;
	struct cell *strips[] = {new_strip(first_line), new_strip(first_line)};
	double total = 0;
	for (int step = 0; step < steps; step++) {
		struct cell *strip = strips[step % 2], *next = strips[1 - step % 2];
		exchange(strip);
		conduct(next, strip);
		double own = react(next);
		MPI_Allreduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	}
	if (rank == 0)
		printf("mean temperature %.2f\n", total / side / side);
	free(strips[0]);
	free(strips[1]);
	return MPI_Finalize();
}
