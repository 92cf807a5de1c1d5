#include "harness/executor/messages.hpp"

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/chrono.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

namespace clvet {

// Binding every member makes a forgotten one a compile error.
// NOLINTBEGIN(misc-use-internal-linkage): cereal finds these by argument-dependent lookup
#define CLVET_MEMBERS(Struct, ...)                                                               \
    template <class Archive>                                                                     \
    void serialize(Archive& archive, Struct& message) { /* NOLINT(bugprone-macro-parentheses) */ \
        auto& [__VA_ARGS__] = message;                                                           \
        archive(__VA_ARGS__);                                                                    \
    }

CLVET_MEMBERS(Reals, shape, values)
CLVET_MEMBERS(Bytes, shape, values)
CLVET_MEMBERS(FailureSignature, kind, argument)
CLVET_MEMBERS(Fault, signature, text, log, relative_error, picture, source_line)
CLVET_MEMBERS(Skip, reason, text)
CLVET_MEMBERS(CaseResult, faults, skip, note, coverage, observed, kernels)
CLVET_MEMBERS(CaseRecord, index, c, result)
CLVET_MEMBERS(JobRequest, batch, cases, test_vectors, begin, end, stop_signature, deadline, timeout_level, is_compiled,
              is_concurrent)
CLVET_MEMBERS(JobMessage, contract_index, options, request)
CLVET_MEMBERS(WorkerError, text)

template <class T, class... Candidates>
concept AnyOf = (std::same_as<T, Candidates> || ...);

template <class Archive, AnyOf<Arithmetic, Batch, Case, ForkCrash, JobCompletion, Shape, ValueCoverage> Plain>
void serialize(Archive& archive, Plain& value) {
    static_assert(std::is_trivially_copyable_v<Plain>);
    archive(cereal::binary_data(&value, sizeof value));
}
// NOLINTEND(misc-use-internal-linkage)

template <class Message>
std::string encode(const Message& message) {
    std::ostringstream bytes;
    cereal::BinaryOutputArchive{bytes}(message);
    return std::move(bytes).str();
}

template <class Message>
Message decode(const std::string& bytes) {
    std::istringstream stream(bytes);
    Message message;
    cereal::BinaryInputArchive{stream}(message);
    return message;
}

template std::string encode(const JobMessage&);
template std::string encode(const WorkerReply&);
template std::string encode(const std::vector<Device>&);
template JobMessage decode(const std::string&);
template WorkerReply decode(const std::string&);
template std::vector<Device> decode(const std::string&);

}  // namespace clvet
