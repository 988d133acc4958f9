program reduce
  use mpi
  implicit none
  character(len=MPI_MAX_PROCESSOR_NAME) :: host
  integer :: rank, ranks, length, total, error
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  call MPI_Get_processor_name(host, length, error)
  call MPI_Allreduce(rank + 1, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  if (total /= ranks * (ranks + 1) / 2) call MPI_Abort(MPI_COMM_WORLD, 3, error)
  print '("fortran ", i0, " ", a)', rank, host(1:length)
  call MPI_Finalize(error)
end program
