#include "properties/mnn/release.hpp"

#include <algorithm>

#include "harness/source/files.hpp"
#include "harness/support/c_lexer.hpp"
#include "harness/support/error.hpp"
#include "harness/support/regex.hpp"

namespace clvet::mnn {
namespace fs = std::filesystem;
namespace {

/// The tokens of `text` without separators, so that comments and formatting make no difference.
std::string concatenate_tokens(std::string_view text) {
    std::string code;
    for (const Token& token : tokenize_source(text)) {
        code += token.get_spelling(text);
    }
    return code;
}

/// The concatenated values of the string literals in C++ `text`.
std::string decode_string_literals(std::string_view text) {
    std::string decoded;
    for (const Token& token : tokenize_source(text)) {
        const std::string literal = token.get_spelling(text);
        const bool is_string = token.context == Token::Context::code && literal.starts_with('"');
        for (std::size_t index = 1; is_string && index + 1 < literal.size(); ++index) {
            const bool is_escape = literal[index] == '\\';
            index += is_escape ? 1 : 0;
            decoded += is_escape && literal[index] == 'n' ? '\n' : literal[index];
        }
    }
    return decoded;
}

/// The host's source files around a kernel file.
class HostFiles {
public:
    HostFiles(const Source& source, SourceInspection& inspection)
        : source_(source),
          inspection_(inspection),
          directory_(fs::absolute(source.path).lexically_normal().parent_path()) {}

    /// Whether the kernel file is in the `cl` directory of an OpenCL back end that has host code.
    [[nodiscard]] bool is_checkout() const {
        return !source_.built_in && directory_.filename() == "cl" &&
               (fs::is_directory(directory_ / "../buffer") || fs::is_directory(directory_ / "../image"));
    }

    /// The concatenated tokens of a file, given relative to the kernel file's directory.
    std::string read_code(const fs::path& relative_path) {
        const fs::path& file = inspection_.input_files.emplace_back((directory_ / relative_path).lexically_normal());
        require_recognised(fs::exists(file), "the file is missing");
        return concatenate_tokens(read_text(file, max_source_bytes));
    }

    void require_recognised(bool is_recognised, std::string_view subject) const {
        if (!is_recognised) {
            throw InputError(
                "the host of {} is not recognised: {} differs from MNN 3.2.0 to 3.6.3 ({}). To test the kernel "
                "file alone, copy it out of the checkout",
                source_.path.filename().string(), inspection_.input_files.back().string(), subject);
        }
    }

    void record_assumption(std::string_view releases, std::string_view convention) {
        if (!source_.built_in) {
            inspection_.assumptions.push_back(format_text(
                "{} has no host code next to it, so it was tested against the host of MNN {}, which {}; give --kernels "
                "a checkout to test it against another",
                source_.path.filename().string(), releases, convention));
        }
    }

private:
    const Source& source_;
    SourceInspection& inspection_;
    fs::path directory_;
};

/// Counts the occurrences of `anchor` in `code` that are followed by a match of `pattern`.
int count_matches(std::string_view code, std::string_view anchor, const std::string& pattern) {
    constexpr std::size_t max_match_length = 600;  // Regex recurses on each character.
    const Regex expression("^(?:" + pattern + ")");
    int count = 0;
    for (auto offset = code.find(anchor); offset != std::string_view::npos; offset = code.find(anchor, offset + 1)) {
        const std::string_view rest = code.substr(offset + anchor.size(), max_match_length);
        count += expression.search(rest) ? 1 : 0;
    }
    return count;
}

/// The pattern of a statement that stores `value` in an element of the scale table.
std::string make_store_pattern(std::string_view value) {
    return format_text(R"([^;{{}}=]+\]=(\(half_float::half\)|toHalf)?\(?{}\)?;)", value);
}

/// Counts the loops that store the scale `s` and the offset `o` of an asymmetric layer, each followed by `factor`.
int count_asymmetric_loops(std::string_view code, bool folds_origin, const std::string& factor) {
    const std::string fold = R"(if\([\w>-]*[nN]umQuantBit==4\)\{o(=o-|-=)8\.0f\*s;\})";
    return count_matches(code, "floato=srcZ[2*j+0];",
                         R"((const)?floats=srcZ\[2\*j\+1\];)" + (folds_origin ? fold : "") + "(constsize_t[^;]+;)?" +
                             make_store_pattern("s" + factor) + make_store_pattern("o" + factor) + R"(\})");
}

/// Counts the loops over the blocks of a layer whose whole body matches `pattern`.
int count_block_loops(std::string_view code, const std::string& pattern) {
    return count_matches(code, "lockSize;++j){", pattern + R"(\})");
}

/// Whether the kernel subtracts the origin from 4-bit codes itself, as releases before 3.6.0 do.
bool has_signed_codes(const std::string& kernel_code) { return kernel_code.contains("&15)-8"); }

}  // namespace

GemvConventions detect_gemv_conventions(const Source& source) {
    GemvConventions conventions;
    HostFiles host(source, conventions.inspection);
    if (!host.is_checkout()) {
        const std::string code = source.built_in ? "" : concatenate_tokens(source.text);
        conventions.has_image_input = source.built_in || code.contains("USE_IMAGE1D_INPUT");
        conventions.has_low_bits = source.built_in || code.contains("QUANT_BIT==2");
        if (!conventions.has_image_input && has_signed_codes(code)) {
            conventions.folds_origin = false;
            conventions.table_allocation = TableAllocation::unknown;
            host.record_assumption("3.2.0 to 3.5.0", "leaves the origin of 4-bit codes to the kernel");
        } else {
            host.record_assumption("3.6.0 to 3.6.3", "folds the origin of asymmetric 4-bit codes into the offsets");
        }
        return conventions;
    }
    std::string code = host.read_code("../buffer/ConvBufLowMemoryExecution.cpp");
    conventions.has_image_input = code.contains("\"-DUSE_IMAGE1D_INPUT\"");
    conventions.has_low_bits = code.contains("mNumQuantBit=2;");
    conventions.min_reduction_size = code.contains("candidates[]={64,128,256};") ? 64 : 8;
    if (code.contains("({ROUND_UP(mResource->mBlockSize,4),numAlphaPack,soSize})")) {
        conventions.table_allocation = TableAllocation::blocks_rounded_up;
    } else {
        host.require_recognised(code.contains("=mResource->mBlockSize*numAlphaPack*fpBytes*soSize+sizeof(float);"),
                                "the allocation of the scale table");
    }
    if (code.contains("packDequantScaleOffsetFp16(")) {
        code += host.read_code("../../core/OpenCLWeightRepack.cpp");
    }
    constexpr int table_count = 2;  // One loop fills the table with half entries, and one with float entries.
    conventions.folds_origin = count_asymmetric_loops(code, true, R"(\*coef)") > 0;
    host.require_recognised(count_asymmetric_loops(code, conventions.folds_origin, R"(\*coef)") == table_count &&
                                count_block_loops(code, make_store_pattern(R"(srcZ\[j\]\*coef)")) == table_count,
                            "the entries of the scale table");
    return conventions;
}

GemmConventions detect_gemm_conventions(const Source& source) {
    GemmConventions conventions;
    HostFiles host(source, conventions.inspection);
    if (!host.is_checkout()) {
        const std::string code = concatenate_tokens(source.text);
        // 3.6.0 to 3.6.2 read unsigned codes as 3.6.3 does, but dequantise them without a conversion of the result.
        const bool is_before_3_6_3 = has_signed_codes(code) || code.contains(")*scale+offset;");
        conventions.folds_origin = !is_before_3_6_3;
        if (is_before_3_6_3) {
            host.record_assumption("3.2.0 to 3.6.2", "leaves the origin of 4-bit codes to the kernel");
        } else {
            host.record_assumption("3.6.3", "folds the origin of 4-bit codes into the offsets");
        }
        return conventions;
    }
    const std::string code = host.read_code("../image/ConvLowMemoryExecution.cpp");
    conventions.folds_origin = count_asymmetric_loops(code, true, "") > 0;
    const std::string symmetric_offset =
        conventions.folds_origin ? R"(mNumQuantBit==4\)?\?-8\.0f\*srcZ\[j\]:0\.0f)" : R"(0\.0f)";
    host.require_recognised(
        count_asymmetric_loops(code, conventions.folds_origin, "") == 1 &&
            count_block_loops(code, make_store_pattern(R"(srcZ\[j\])") + make_store_pattern(symmetric_offset)) == 1,
        "the entries of the scale table");
    return conventions;
}

SourceInspection inspect_generated_copy(const Source& source, SourceInspection inspection) {
    const fs::path copy = source.path.parent_path() / (source.path.stem().string() + "_mnn_cl.cpp");
    if (source.built_in || !fs::exists(copy)) {
        return inspection;
    }
    inspection.input_files.push_back(copy);
    const auto normalise_code = [](std::string_view text) {
        std::string code = concatenate_tokens(text);
        std::erase_if(code, [](char character) { return character == ' ' || character == '\t'; });
        return code;  // The generator removes white space within literals too.
    };
    if (normalise_code(decode_string_literals(read_text(copy, max_source_bytes))) != normalise_code(source.text)) {
        inspection.notes.push_back(format_text(
            "{} is stale: MNN compiles that copy, but clvet tested {}. Regenerate it with opencl_codegen.py.",
            copy.string(), source.path.filename().string()));
    }
    return inspection;
}

}  // namespace clvet::mnn
