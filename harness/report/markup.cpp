#include "harness/report/markup.hpp"

#include <pugixml.hpp>
#include <sstream>

#include "harness/report/json.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

/// XML 1.0 has no way to write control characters, U+FFFE or U+FFFF.
std::string replace_illegal_characters(const std::string& content) {
    std::string text = replace_invalid_utf8(sanitize_text(content));
    for (const std::string_view forbidden : {"\uFFFE", "\uFFFF"}) {
        for (auto offset = text.find(forbidden); offset != std::string::npos; offset = text.find(forbidden, offset)) {
            text.replace(offset, forbidden.size(), "\uFFFD");
        }
    }
    return text;
}

std::string serialize_document(const pugi::xml_document& document, unsigned flags) {
    std::ostringstream text;
    document.save(text, " ", flags | pugi::format_no_declaration, pugi::encoding_utf8);
    return std::move(text).str();
}

}  // namespace

MarkupElement MarkupElement::add_child(const char* name, const Attributes& attributes) const {
    pugi::xml_node child = pugi::xml_node(node_).append_child(name);
    for (const auto& [key, value] : attributes) {
        child.append_attribute(key).set_value(replace_illegal_characters(value).c_str());
    }
    return MarkupElement(child.internal_object());
}

MarkupElement MarkupElement::add_text(const std::string& content) const {
    pugi::xml_node(node_).append_child(pugi::node_pcdata).set_value(replace_illegal_characters(content).c_str());
    return *this;
}

MarkupDocument::MarkupDocument() : document_(std::make_unique<pugi::xml_document>()) {}

MarkupDocument::~MarkupDocument() = default;

MarkupElement MarkupDocument::get_root() const { return MarkupElement(document_->internal_object()); }

std::string MarkupDocument::to_xml() const {
    return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" + serialize_document(*document_, pugi::format_indent);
}

std::string MarkupDocument::to_html() const {
    return serialize_document(*document_, pugi::format_raw | pugi::format_no_empty_element_tags);
}

}  // namespace clvet
