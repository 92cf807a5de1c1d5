#pragma once

#include <memory>
#include <string>
#include <vector>

namespace pugi {
class xml_document;
struct xml_node_struct;
}  // namespace pugi

namespace clvet {

/// An element of XML or HTML. Text and attribute values are escaped.
class MarkupElement {
public:
    using Attributes = std::vector<std::pair<const char*, std::string>>;

    explicit MarkupElement(pugi::xml_node_struct* node) : node_(node) {}

    // NOLINTBEGIN(modernize-use-nodiscard): these are called for their effect too
    /// Appends a child, and returns it.
    MarkupElement add_child(const char* name, const Attributes& attributes = {}) const;
    /// Appends text, and returns this element.
    MarkupElement add_text(const std::string& content) const;
    // NOLINTEND(modernize-use-nodiscard)

private:
    pugi::xml_node_struct* node_;
};

class MarkupDocument {
public:
    MarkupDocument();
    MarkupDocument(const MarkupDocument&) = delete;
    MarkupDocument& operator=(const MarkupDocument&) = delete;
    ~MarkupDocument();

    [[nodiscard]] MarkupElement get_root() const;
    [[nodiscard]] std::string to_xml() const;
    /// With no white space added, and a closing tag for each element.
    [[nodiscard]] std::string to_html() const;

private:
    std::unique_ptr<pugi::xml_document> document_;
};

}  // namespace clvet
