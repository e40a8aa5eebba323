#include "any_engine.h"
#include "gil.h"
#include "motions.h"
#include "options.h"
#include "vexform/client/batch/share.h"
#include "vexform/client/batch/summary.h"
#include "vexform/client/cli/command_line.h"
#include "vexform/core/process.h"

// Folders, here or on a cluster. Shares and their answers travel as dicts that can be pickled.

namespace vexform::python {
namespace {

// Names and messages need not be UTF-8.
nb::bytes bytes_of(std::string_view text) { return nb::bytes(text.data(), text.size()); }

std::string text_of(nb::handle bytes) {
  const auto held = nb::cast<nb::bytes>(bytes);
  return {held.c_str(), held.size()};
}

nb::dict dict_of(const batch::Share& share) {
  nb::list files;
  for (const auto& [entry, outcome] : share.files)
    files.append(nb::make_tuple(bytes_of(entry.name), bytes_of(outcome.output), entry.size,
                                KeptMotion(entry.own), bytes_of(entry.undo_record)));
  nb::dict all;
  all["version"] = version();
  all["name"] = share.name;
  all["folders"] = std::pair(share.from, share.to);
  all["chain"] = KeptMotion(share.chain);
  all["options"] = python::dict_of(share.options);
  all["files"] = files;
  all["together"] = share.together;
  if (share.question)
    all["question"] =
        std::pair(KeptMotion(share.question->so_far), share.question->centroid == Centroid::kCompute);
  return all;
}

batch::Share share_from(const nb::dict& all) {
  using Path = std::filesystem::path;
  if (const auto theirs = nb::cast<std::string>(all["version"]); theirs != version())
    throw_error(Cause::kUnavailable, "a worker has vexform {}, and the client {}", version(), theirs);
  batch::Share share{.name = nb::cast<std::string>(all["name"]),
                     .chain = nb::cast<const KeptMotion&>(all["chain"]).chain()};
  std::tie(share.from, share.to) = nb::cast<std::pair<Path, Path>>(all["folders"]);
  share.options = static_cast<const formats::ApplyOptions&>(options_from(nb::cast<nb::dict>(all["options"])));
  share.together = nb::cast<decltype(share.together)>(all["together"]);
  for (const nb::handle file : all["files"]) {
    share.files.push_back({{text_of(file[0]), nb::cast<std::uint64_t>(file[2]),
                            nb::cast<const KeptMotion&>(file[3]).chain(), text_of(file[4])},
                           {text_of(file[0]), text_of(file[1])}});
  }
  if (!all.contains("question")) return share;
  const nb::object question = all["question"];
  share.question = {nb::cast<const KeptMotion&>(question[0]).transform(),
                    nb::cast<bool>(question[1]) ? Centroid::kCompute : Centroid::kSkip};
  return share;
}

nb::dict dict_of(const batch::Answer& answer) {
  nb::list outcomes;
  for (const batch::Outcome& file : answer.outcomes) {
    nb::list notes;
    for (const std::string& note : file.notes) notes.append(bytes_of(note));
    outcomes.append(nb::make_tuple(bytes_of(file.input), bytes_of(file.output), static_cast<int>(file.state),
                                   bytes_of(file.error), file.vertices, notes));
  }
  nb::dict all;
  all["outcomes"] = outcomes;
  all["measured"] = answer.measured;
  all["backend"] = static_cast<int>(answer.backend);
  return all;
}

batch::Answer answer_from(nb::handle all) {
  batch::Answer answer{
      {}, nb::cast<Measurement>(all["measured"]), static_cast<Backend>(nb::cast<int>(all["backend"]))};
  for (const nb::handle file : all["outcomes"]) {
    answer.outcomes.push_back({text_of(file[0]), text_of(file[1]),
                               static_cast<batch::Outcome::State>(nb::cast<int>(file[2])), text_of(file[3]),
                               nb::cast<std::uint64_t>(file[4])});
    for (const nb::handle note : file[5]) answer.outcomes.back().notes.push_back(text_of(note));
  }
  return answer;
}

// `given` must outlive the result, which is used without the GIL.
batch::Cluster cluster_from(nb::handle given) {
  const auto run = [given](const std::vector<batch::Share>& shares,
                           const batch::Cluster::OnAnswer& on_answer) {
    const nb::gil_scoped_acquire held;
    nb::list all;
    for (const batch::Share& share : shares) all.append(dict_of(share));
    const auto answer = [&](std::size_t number, const std::optional<nb::dict>& one) {
      on_answer(number, one ? std::optional(answer_from(*one)) : std::nullopt);
    };
    given[1](all, nb::cpp_function(answer));
  };
  return {nb::cast<std::size_t>(given[0]), run};
}

nb::object do_folder(const AnyEngine& engine, const KeptMotion& motion, const std::filesystem::path& from,
                     const std::filesystem::path& to, const nb::dict& given,
                     const std::optional<nb::tuple>& workers) {
  batch::Options options = options_from(given);
  const batch::Cluster cluster = workers ? cluster_from(*workers) : batch::Cluster();
  if (workers) options.cluster = &cluster;
  if (engine.remote()) options.files_at_once = batch::files_for_a_server();
  const batch::Summary summary = run_without_gil([&](const ExecutionContext& context) {
    options.stop = context.stop_token;
    return batch::run_batch(engine.host(), motion.chain(), from, to, options);
  });
  return to_python(batch::json_of(summary, to, options.dry_run));
}

int run_command(const std::vector<nb::bytes>& arguments, const nb::tuple& workers) {
  std::vector<const char*> words = {"vexform-dask"};
  for (const nb::bytes& argument : arguments) words.push_back(argument.c_str());
  const batch::Cluster cluster = cluster_from(workers);
  return run_without_gil([&](const ExecutionContext& context) {
    return run_program(words[0], [&] {
      try {
        return cli::run_command_line(words, {context.stop_token, &cluster});
      } catch (const nb::python_error& error) {
        const nb::gil_scoped_acquire held;
        throw_error(Cause::kSystem, "{}",
                    error.matches(PyExc_KeyboardInterrupt) ? "cancelled" : nb::str(error.value()).c_str());
      }
    });
  });
}

}  // namespace

void bind_batches(nb::module_& module, nb::class_<AnyEngine>& engine) {
  engine.def("batch", do_folder);
  engine.def("do_share", [](const AnyEngine& self, const nb::dict& given) {
    batch::Share share = share_from(given);
    return dict_of(run_without_gil([&](const ExecutionContext& context) {
      share.options.stop = context.stop_token;
      return batch::do_share(self.host(), share);
    }));
  });
  module.def("run_command", run_command);
}

}  // namespace vexform::python
