/* Implicit steps of the heat equation on a rod, each solved by conjugate gradients in as many turns as that takes. */
#include <mpi.h>

enum { CELLS = 2000, STEPS = 24 };

static double u[CELLS + 2], b[CELLS + 2], r[CELLS + 2], p[CELLS + 2], q[CELLS + 2];
static int rank, size;

static double dot(const double *x, const double *y)
{
	double own = 0, all;
	for (int i = 1; i <= CELLS; i++)
		own += x[i] * y[i];
	MPI_Allreduce(&own, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	return all;
}

static void multiply(double *to, double *x, double stiffness)
{
	for (int side = 0; side < 2; side++) {
		int next = (rank + (side ? 1 : size - 1)) % size, previous = (rank + (side ? size - 1 : 1)) % size;
		MPI_Sendrecv(&x[side ? CELLS : 1], 1, MPI_DOUBLE, next, 0, &x[side ? 0 : CELLS + 1], 1, MPI_DOUBLE,
			     previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	}
	for (int i = 1; i <= CELLS; i++)
		to[i] = x[i] + stiffness * (2 * x[i] - x[i - 1] - x[i + 1]);
}

static void solve(double stiffness)
{
	multiply(q, u, stiffness);
	for (int i = 1; i <= CELLS; i++)
		p[i] = r[i] = b[i] - q[i];
	for (double norm = dot(r, r); norm > 1e-6;) {
		multiply(q, p, stiffness);
		double alpha = norm / dot(p, q), before = norm;
		for (int i = 1; i <= CELLS; i++)
			u[i] += alpha * p[i], r[i] -= alpha * q[i];
		norm = dot(r, r);
		for (int i = 1; i <= CELLS; i++)
			p[i] = r[i] + norm / before * p[i];
	}
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	for (int step = 0; step < STEPS; step++) {
		for (int i = 1; i <= CELLS; i++)
			b[i] = u[i] + (i * (step + 3) % 17 == 0);
		solve(0.2 + 0.3 * (step % 5));
		dot(u, u);
	}
	return MPI_Finalize();
}
