! Two threads want one lock at once.
program locks
  use mpi
  use omp_lib
  implicit none
  integer :: error, provided, count
  integer(omp_lock_kind) :: lock
  logical :: asking, seen
  double precision :: start

  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, error)
  call omp_init_lock(lock)
  count = 0
  asking = .false.
  !$omp parallel num_threads(2) private(start, seen)
  if (omp_get_thread_num() == 0) call omp_set_lock(lock)
  !$omp barrier
  if (omp_get_thread_num() == 1) then
    !$omp atomic write
    asking = .true.
    call omp_set_lock(lock)
  end if
  seen = .false.
  do while (.not. seen)
    !$omp atomic read
    seen = asking
  end do
  start = omp_get_wtime()
  do while (omp_get_thread_num() == 0 .and. omp_get_wtime() < start + 0.2)
  end do
  count = count + 1
  call omp_unset_lock(lock)
  !$omp end parallel
  print '(a, i0)', 'count ', count
  call MPI_Finalize(error)
end program
