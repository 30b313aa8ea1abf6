/* Writes a set of data with serial HDF5, and reads it back. */
#include <hdf5.h>
#include <mpi.h>

static double field[100][1000];

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	hid_t file = H5Fcreate("data/field.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
	hid_t space = H5Screate_simple(2, (hsize_t[]){100, 1000}, NULL);
	hid_t set = H5Dcreate2(file, "field", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
	H5Dwrite(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, field);
	H5Dclose(set);
	H5Fclose(file);
	file = H5Fopen("data/field.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
	set = H5Dopen2(file, "field", H5P_DEFAULT);
	H5Dread(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, field);
	H5Dclose(set);
	H5Fclose(file);
	return MPI_Finalize();
}
