! Formatted and unformatted files, through gfortran's own buffers.
program units
  use mpi
  implicit none
  integer :: i, error
  real :: field(5000) = 1
  call mpi_init(error)
  call keep
  open (11, file='data/text', status='old')
  do i = 1, 3000
    read (11, *) field(i)
  end do
  close (11, status='delete')
  call mpi_finalize(error)
contains
  subroutine keep
    open (11, file='data/text')
    open (12, file='data/field', form='unformatted')
    do i = 1, 3000
      write (11, *) i * 0.5
      if (mod(i, 100) == 0) write (12) field
    end do
    close (11)
    close (12)
  end subroutine
end program
