! Rank 1 has 13 times the work in relax, while advect is hotter and even.
module flow
  implicit none
  real(8) :: cells(50000) = 1
contains
  subroutine relax(sweeps)
    integer :: sweeps, sweep, i
    do sweep = 1, sweeps
      do i = 2, size(cells)
        cells(i) = 0.5d0 * (cells(i) + cells(i - 1))
      end do
    end do
  end subroutine

  subroutine advect(sweeps)
    integer :: sweeps, sweep
    do sweep = 1, sweeps
      cells(1) = sum(cells) / size(cells)
    end do
  end subroutine
end module

program uneven
  use mpi
  use flow
  implicit none
  integer :: rank, step, error
  real(8) :: total
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  do step = 1, 70
    call relax(10 + 120 * rank)
    call advect(160)
    call MPI_Allreduce(cells(2), total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error) ! the wait
  end do
  call MPI_Finalize(error)
end program
