#include "wick/apps/mpi/communicator.h"

#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <format>
#include <numeric>
#include <stdexcept>
#include <thread>

#include "wick/core/error.h"

namespace wick::mpi {
namespace {

/// Calls `test`, a non-blocking MPI call, until it sets its flag.
void poll_until(const std::function<void(int* flag)>& test) {
  int ready = 0;
  for (test(&ready); ready == 0; test(&ready)) std::this_thread::sleep_for(std::chrono::milliseconds{2});
}

void wait_for_all() {
  MPI_Request barrier = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
  poll_until([&](int* flag) { MPI_Test(&barrier, flag, MPI_STATUS_IGNORE); });
}

int query_communicator(int (*query)(MPI_Comm, int*), MPI_Comm group) {
  int response = 0;
  query(group, &response);
  return response;
}

std::vector<std::string> gather_texts(const std::string& text, MPI_Comm group) {
  const auto size = static_cast<int>(text.size());
  std::vector<int> sizes(query_communicator(MPI_Comm_size, group));
  MPI_Allgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, group);
  std::vector<int> starts(sizes.size());
  std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), 0);
  std::string all(starts.back() + sizes.back(), 0);
  MPI_Allgatherv(text.data(), size, MPI_CHAR, all.data(), sizes.data(), starts.data(), MPI_CHAR, group);
  std::vector<std::string> texts(sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) texts[i] = all.substr(starts[i], sizes[i]);
  return texts;
}

// The first character of an error message between ranks encodes its exception type.
constexpr char input_error_tag = 'i';
constexpr char other_error_tag = 'o';

}  // namespace

Session::Session() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  if (provided >= MPI_THREAD_SERIALIZED) return;
  std::fputs("error: this MPI was built without support for threads.\n", stderr);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

Session::~Session() {
  wait_for_all();
  MPI_Finalize();
}

int get_rank() { return query_communicator(MPI_Comm_rank, MPI_COMM_WORLD); }
int get_rank_count() { return query_communicator(MPI_Comm_size, MPI_COMM_WORLD); }

std::string get_rank_name() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> host{};
  int length = 0;
  MPI_Get_processor_name(host.data(), &length);
  return std::format("rank {} on {}", get_rank(), host.data());
}

void send(int to, int tag, const std::string& text) {
  MPI_Send(text.data(), static_cast<int>(text.size()), MPI_CHAR, to, tag, MPI_COMM_WORLD);
}

Message receive() {
  MPI_Status status;
  poll_until([&](int* flag) { MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, flag, &status); });
  int size = 0;
  MPI_Get_count(&status, MPI_CHAR, &size);
  Message message{status.MPI_SOURCE, status.MPI_TAG, std::string(size, 0)};
  MPI_Recv(message.text.data(), size, MPI_CHAR, message.from, message.tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return message;
}

std::vector<std::string> load_batch(const std::string& text) {
  wait_for_all();
  return gather_texts(text, MPI_COMM_WORLD);
}

void run_collective(const std::function<void()>& work) {
  std::string error_message;
  try {
    work();
  } catch (const std::exception& error) {
    error_message = (dynamic_cast<const InputError*>(&error) != nullptr ? input_error_tag : other_error_tag) +
                    std::string{error.what()};
  }
  const std::vector<std::string> error_messages = load_batch(error_message);
  const auto first = std::ranges::find_if_not(error_messages, &std::string::empty);
  if (first == error_messages.end()) return;
  std::string message = first->substr(1);
  if (first != error_messages.begin())
    message.insert(0, load_batch(get_rank_name())[first - error_messages.begin()] + ": ");
  if (first->front() == input_error_tag) throw InputError{message};
  throw std::runtime_error{message};
}

LocalRank get_local_rank() {
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);
  std::vector<cpu_set_t> all(query_communicator(MPI_Comm_size, machine));
  MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, machine);
  const std::vector<std::string> memberships = gather_texts(kernels::cpu::read_cgroup_membership(), machine);
  LocalRank local_rank{.index = query_communicator(MPI_Comm_rank, machine)};
  for (int index = 0; index < std::ssize(all); ++index) {
    CPU_AND(&all[index], &all[index], &own);
    if (index != local_rank.index) local_rank.peers.push_back({memberships[index], CPU_COUNT(&all[index]) > 0});
  }
  MPI_Comm_free(&machine);
  return local_rank;
}

}  // namespace wick::mpi
