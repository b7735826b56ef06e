#include <mpi.h>

#include "tests/support/spy.hpp"

using twoclock::test::note_call;
using twoclock::test::watched_calls;

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

int MPI_Irecv(void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm ranks,
              MPI_Request* request) {
  note_call("receive");
  if (watched_calls != nullptr) watched_calls->receive_buffers.push_back(buffer);
  return PMPI_Irecv(buffer, count, type, rank, tag, ranks, request);
}

int MPI_Isend(const void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm ranks,
              MPI_Request* request) {
  note_call("send");
  return PMPI_Isend(buffer, count, type, rank, tag, ranks, request);
}

int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses) {
  note_call("wait");
  return PMPI_Waitall(count, requests, statuses);
}

int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm ranks) {
  note_call("allreduce");
  return PMPI_Allreduce(in, out, count, type, op, ranks);
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
