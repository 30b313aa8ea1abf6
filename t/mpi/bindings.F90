! The same calls through each Fortran binding, on two ranks, with Fortran's own sentinels.
program bindings
#if defined(F08)
   use mpi_f08
#elif defined(MODULE)
   use mpi
#endif
   use iso_c_binding
   implicit none
#if defined(F08)
   type(MPI_Request) :: requests(2)
   type(MPI_Comm) :: backwards
#else
#if !defined(MODULE)
   include 'mpif.h'
#endif
   integer :: requests(2), backwards
#endif
   integer :: rank, other, error, which, numbers(8), room(8)
   integer(kind=MPI_ADDRESS_KIND) :: bound
#if defined(F08) || defined(MODULE)
   type(c_ptr) :: memory
#else
   integer(kind=MPI_ADDRESS_KIND) :: memory
#endif
   logical :: found
   character(len=16) :: name

   call MPI_Init(error)
   call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
   other = 1 - rank
   numbers = rank + 1
   write (name, '(a,i0)') 'ledger.', rank
   open (10, file=name)

   call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, backwards, error)
   call MPI_Comm_set_name(backwards, 'back', error)
   call MPI_Irecv(room, 8, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, backwards, requests(1), error)
   call MPI_Isend(numbers, 3, MPI_INTEGER, rank, 1, backwards, requests(2), error) ! the site
   call MPI_Waitany(2, requests, which, MPI_STATUS_IGNORE, error)
   call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
   call passed(1, 12)
   call MPI_Sendrecv(numbers(1:8:2), 4, MPI_INTEGER, other, 2, room, 8, MPI_INTEGER, other, 2, MPI_COMM_WORLD, &
                     MPI_STATUS_IGNORE, error)
   call passed(2, 16)
   call MPI_Send(numbers, 1, MPI_INTEGER, MPI_PROC_NULL, 3, MPI_COMM_WORLD, error)
   call MPI_Allreduce(MPI_IN_PLACE, numbers, 2, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
   if (numbers(1) /= 3) error stop
   write (10, '(a,i0,a)') 'coll ', rank, ' MPI_Allreduce -1 8 8'
   call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, room, 2, MPI_INTEGER, MPI_COMM_WORLD, error)
   write (10, '(a,i0,a)') 'coll ', rank, ' MPI_Allgather -1 8 16'
   call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, bound, found, error)
   if (.not. found .or. bound < 32767) error stop
   call MPI_Alloc_mem(8_MPI_ADDRESS_KIND, MPI_INFO_NULL, memory, error)
   call MPI_Finalize(error)
contains
   subroutine passed(tag, bytes)
      integer, intent(in) :: tag, bytes
      write (10, '(a,4(1x,i0))') 'send', rank, other, tag, bytes
      write (10, '(a,4(1x,i0))') 'recv', rank, other, tag, bytes
   end subroutine
end program
