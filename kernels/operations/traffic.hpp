#pragma once

#include "harness/record.hpp"
#include "parallel/communicator.hpp"

namespace twoclock {

inline Traffic total_traffic(Traffic traffic, const Communicator& ranks) {
  for (auto* count : {&traffic.messages, &traffic.message_bytes, &traffic.device_to_host_copies,
                      &traffic.device_to_host_bytes, &traffic.host_to_device_copies,
                      &traffic.host_to_device_bytes}) {
    *count = ranks.sum(*count);
  }
  if (traffic.messages > 0) {
    traffic.mean_message_bytes =
        static_cast<double>(traffic.message_bytes) / static_cast<double>(traffic.messages);
  }
  return traffic;
}

}  // namespace twoclock
