#include "harness/commands/init/draft.hpp"

#include <poll.h>

#include <sstream>

#include "harness/commands/init/kernel_draft.hpp"
#include "harness/device/launch_recorder.hpp"
#include "harness/source/files.hpp"
#include "harness/support/process.hpp"
#include "harness/support/regex.hpp"
#include "harness/support/toml_file.hpp"

namespace clvet::manifest {
namespace fs = std::filesystem;
namespace {

constexpr int build_timeout_ms = 300000;

constexpr int max_guess_rounds = 12;

/// How a file builds.
struct BuildSettings {
    std::string profile{};         ///< Of the simulator; empty for the device as it is.
    std::string standard{};        ///< A -cl-std option.
    std::string guessed_macros{};  ///< -D options.
};

/// A plausible -D option for each macro that a build log shows to be missing.
std::string guess_macros(const std::string& log, const std::string& known_options) {
    static const Regex missing(
        R"((unknown type name|undeclared identifier|undeclared function) '([A-Z][A-Z_0-9]*?)(\d*)')");
    static const Regex type_name("(FLOAT|REAL|TYPE|DATA)$|^(FLOAT|REAL)");
    std::string options;
    for (const Regex::Groups& groups : missing.find_all(log)) {
        const std::string& stem = groups[2];
        const std::string option = " -D" + stem + groups[3] + "=";
        if ((known_options + options).contains(option)) {
            continue;
        }
        if (stem.starts_with("CONVERT")) {
            options += option + "convert_float" + groups[3];
        } else if (groups[1] == "unknown type name" || type_name.search(stem)) {
            options += option + "float" + groups[3];
        } else {
            options += option + "16";
        }
    }
    return options;
}

/// Builds the source as given, or else under another profile or standard, or else with guessed macros.
class SourceBuilder {
public:
    SourceBuilder(const DraftRequest& request, const Device& device, const Source& source)
        : request_(request), text_(record_program(source, {"", "", source.prelude}).text) {
        devices_.emplace_back("", open_device(device, true));
        for (const char* const profile : {"adreno", "intel", "mali"}) {
            if (Device modelled = device; device.is_simulator()) {
                modelled.profile = profile;
                devices_.emplace_back(profile, open_device(modelled, true));
            }
        }
    }

    /// Throws InputError with the first error of the source as given.
    std::pair<cl::Program, BuildSettings> build_program() {
        for (const bool guesses : {false, true}) {
            for (const char* const standard : {"", " -cl-std=CL3.0", " -cl-std=CL2.0"}) {
                for (const auto& [profile, handle] : devices_) {
                    BuildSettings settings{profile, standard};
                    if (const auto program = try_build(handle, settings, guesses ? max_guess_rounds : 0)) {
                        return {*program, settings};
                    }
                }
            }
        }
        first_log_.erase(0, first_log_.contains("error") ? first_log_.rfind('\n', first_log_.find("error")) + 1 : 0);
        throw InputError("{} does not build; --options and --prelude supply what its host would pass: {}",
                         request_.source.string(), first_log_.substr(0, first_log_.find('\n')));
    }

private:
    std::optional<cl::Program> try_build(const cl::Device& handle, BuildSettings& settings, int guess_rounds) {
        cl::Program program(cl::Context(handle), text_);
        const std::string options = request_.options + settings.standard + settings.guessed_macros;
        try {
            program.build((options + " -cl-kernel-arg-info").c_str());
            return program;
        } catch (const cl::BuildError& error) {
            const std::string log =
                error.getBuildLog().empty() ? describe_error(error) : error.getBuildLog().front().second;
            first_log_ = first_log_.empty() ? log : first_log_;
            const std::string macros = guess_rounds > 0 ? guess_macros(log, options) : "";
            settings.guessed_macros += macros;
            return macros.empty() ? std::nullopt : try_build(handle, settings, guess_rounds - 1);
        }
    }

    const DraftRequest& request_;
    std::string text_;
    std::vector<std::pair<std::string, cl::Device>> devices_;
    std::string first_log_;
};

std::string format_source_keys(const DraftRequest& request, const BuildSettings& settings) {
    const auto format_path = [&](const fs::path& file) {
        return quote_toml_string(fs::proximate(file, fs::absolute(request.manifest).parent_path()).string());
    };
    std::string text = "# A draft from the signatures. Correct its shapes and sizes, and write each term.\n";
    text += settings.profile.empty() ? "" : format_text("# The source builds with --profile {}.\n", settings.profile);
    text += format_text("source = {}\n", format_path(request.source));
    for (const auto& [key, files] : {std::pair{"prelude", &request.prelude}, {"include", &request.include}}) {
        std::vector<std::string> quoted;
        std::ranges::transform(*files, std::back_inserter(quoted), format_path);
        text += quoted.empty() ? "" : format_text("{} = [{}]\n", key, join_strings(quoted, ", "));
    }
    if (std::string options = request.options + settings.standard + settings.guessed_macros; !options.empty()) {
        text += settings.guessed_macros.empty()
                    ? ""
                    : format_text("# These are guesses, so put in what the host passes:{}\n", settings.guessed_macros);
        text += format_text("options = {}\n", quote_toml_string(options.erase(0, options.find_first_not_of(' '))));
    }
    return text;
}

/// Runs in the child process.
std::string build_and_draft_manifest(const DraftRequest& request, const Device& device, const Source& source) {
    const auto [built, settings] = SourceBuilder(request, device, source).build_program();
    std::vector<std::string> names;
    std::istringstream name_list(built.getInfo<CL_PROGRAM_KERNEL_NAMES>());
    for (std::string name; std::getline(name_list, name, ';');) {
        names.push_back(name);
    }
    if (names.empty()) {
        throw InputError("{} has no kernel", source.path.string());
    }
    if (!request.kernel.empty() && !std::ranges::contains(names, request.kernel)) {
        throw InputError("{} has no kernel '{}'{}", source.path.string(), request.kernel,
                         suggest_name(request.kernel, names));
    }
    names = request.kernel.empty() ? names : std::vector{request.kernel};
    std::string text = format_source_keys(request, settings);
    for (const std::string& name : names) {
        const KernelDeclaration kernel =
            query_declaration(cl::Kernel(built, name.c_str()), source.prelude + source.text);
        try {
            text += names.size() == 1 ? draft_kernel(kernel, "") : "\n[[kernels]]\n" + draft_kernel(kernel, "kernels.");
        } catch (const InputError& error) {
            text += names.size() == 1 ? throw : format_text("\n# {}\n", std::string_view(error.what()));
        }
    }
    return text;
}

}  // namespace

std::string draft_manifest(const DraftRequest& request, const Device& device) {
    const Source source = *load_source(request.source, {request.prelude, request.include});
    // The first character says whether a draft or an error message follows.
    Process child([&](const Channel& channel) {
        try {
            channel.send("+" + build_and_draft_manifest(request, device, source));
        } catch (const cl::Error& error) {
            channel.send("-" + describe_error(error));
        } catch (const std::exception& error) {
            channel.send(std::string("-") + error.what());
        }
    });
    pollfd descriptor{.fd = child.get_channel().get_descriptor(), .events = POLLIN, .revents = 0};
    const auto reply = poll(&descriptor, 1, build_timeout_ms) > 0 ? child.get_channel().receive() : std::nullopt;
    if (!reply) {
        throw InputError("{} did not respond for {}: {}", device.get_label(), request.source.string(), child.end());
    }
    if (reply->starts_with('-')) {
        throw InputError("{}", reply->substr(1));
    }
    return reply->substr(1);
}

}  // namespace clvet::manifest
