// The MPI wrapper. Waiting ranks sleep, since blocking MPI calls would busy-wait on a core that could train.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "wick/kernels/cpu/cgroup.h"

namespace wick::mpi {

/// Initializes and finalizes MPI, with MPI_THREAD_SERIALIZED.
class Session {
 public:
  Session();
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
};

int get_rank();
int get_rank_count();
/// Such as "rank 3 on node17".
std::string get_rank_name();

struct Message {
  int from;
  int tag;
  std::string text;
};

void send(int to, int tag, const std::string& text);
Message receive();

// Every rank must make these calls, in the same order.

/// Each rank's text, in the order of the ranks.
std::vector<std::string> load_batch(const std::string& text);

/// Calls `work` on every rank. If any rank throws, all throw the lowest such rank's error, so that none deadlocks.
void run_collective(const std::function<void()>& work);

/// A rank's index among the ranks on its machine.
struct LocalRank {
  int index = 0;
  std::vector<kernels::cpu::PeerProcess> peers;  ///< the other ranks on the machine
};

LocalRank get_local_rank();

}  // namespace wick::mpi
