#include "output/documents.h"

#include <fmt/core.h>
#include <utf8.h>

#include <pugixml.hpp>
#include <sstream>

#include "output/paragraphs.h"
#include "text/words.h"

namespace fluister {
namespace {

struct Document {
  std::string title;
  std::string language;  // Empty if it is unknown.
  std::vector<Paragraph> paragraphs;
};

std::string format_plain_document(const Document& document) {
  std::string file = document.title + '\n';
  for (const auto& [time, source, text] : document.paragraphs)
    file += fmt::format("\n[{}] {}{}{}\n", time, source, source.empty() ? "" : ": ", text);
  return file;
}

std::string format_markdown(const Document& document) {
  const auto escaped = [](std::string_view line) { return escape_text(line, OutputFormat::md); };
  std::string file = fmt::format("# {}\n", escaped(document.title));
  for (const auto& [time, source, text] : document.paragraphs)
    file += fmt::format("\n\\[{}\\] {}{}\n", time, source.empty() ? "" : fmt::format("**{}:** ", escaped(source)),
                        escaped(text));
  return file;
}

pugi::xml_document parse_xml(const char* text) {
  pugi::xml_document xml;
  xml.load_string(text, pugi::parse_default | pugi::parse_doctype);
  return xml;
}

std::string text_of_xml(const pugi::xml_document& xml, unsigned flags) {
  std::ostringstream text;
  xml.save(text, "", flags);
  return text.str();
}

std::string format_html(const Document& document) {
  const pugi::xml_document xml = parse_xml(R"(<!DOCTYPE html><html><head><meta charset="utf-8"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/><meta name="color-scheme" content="light dark"/><title/>
<style>body { max-width: 44rem; margin: 2rem auto; padding: 0 1rem; font: 1.05rem/1.55 system-ui, sans-serif; }
h2 { margin: 1.2rem 0 0; font-size: 0.9rem; } h2 span { color: gray; font-weight: normal; } p { margin: 0; }</style></head>
<body><h1 dir="auto"/></body></html>)");
  pugi::xml_node html = xml.child("html");
  if (!document.language.empty()) html.append_attribute("lang") = document.language.c_str();
  html.child("head").child("title").text() = document.title.c_str();
  pugi::xml_node body = html.child("body");
  body.child("h1").text() = document.title.c_str();
  for (const auto& [time, source, text] : document.paragraphs) {
    pugi::xml_node heading = body.append_child("h2");
    heading.append_child("span").text() = time.c_str();
    heading.append_child(pugi::node_pcdata).set_value((' ' + source).c_str());
    pugi::xml_node paragraph = body.append_child("p");
    paragraph.append_attribute("dir") = "auto";
    paragraph.text() = text.c_str();
  }
  return text_of_xml(xml, pugi::format_no_declaration | pugi::format_indent);
}

constexpr const char* kDocxContentTypes =
    R"(<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Override PartName="/word/document.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/>
<Override PartName="/word/styles.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.styles+xml"/>
</Types>)";
constexpr const char* kDocxRelationships =
    R"(<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
<Relationship Id="rId1" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{}" Target="{}"/>
</Relationships>)";
// Sizes are in half points, and distances in twentieths of a point.
constexpr const char* kDocxStyles = R"(<w:styles xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Calibri" w:hAnsi="Calibri"/><w:sz w:val="22"/></w:rPr></w:rPrDefault></w:docDefaults>
<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/>
<w:pPr><w:spacing w:after="160" w:line="276" w:lineRule="auto"/></w:pPr></w:style>
<w:style w:type="paragraph" w:styleId="Title"><w:name w:val="Title"/><w:basedOn w:val="Normal"/>
<w:pPr><w:spacing w:after="320"/></w:pPr><w:rPr><w:b/><w:sz w:val="40"/></w:rPr></w:style>
<w:style w:type="paragraph" w:customStyle="1" w:styleId="Speaker"><w:name w:val="Speaker"/><w:basedOn w:val="Normal"/>
<w:next w:val="Normal"/><w:pPr><w:keepNext/><w:spacing w:after="0"/></w:pPr><w:rPr><w:b/><w:sz w:val="20"/></w:rPr></w:style>
<w:style w:type="character" w:customStyle="1" w:styleId="Timestamp"><w:name w:val="Timestamp"/><w:rPr><w:color w:val="666666"/></w:rPr></w:style>
</w:styles>)";

pugi::xml_node add_docx_paragraph(pugi::xml_node body, const char* style, std::string_view text) {
  pugi::xml_node paragraph = body.append_child("w:p");
  pugi::xml_node properties = paragraph.append_child("w:pPr");
  properties.append_child("w:pStyle").append_attribute("w:val") = style;
  if (is_right_to_left(text)) properties.append_child("w:bidi");
  return paragraph;
}

void add_docx_run(pugi::xml_node paragraph, const std::string& text, const char* style = nullptr) {
  pugi::xml_node run = paragraph.append_child("w:r");
  if (style != nullptr) run.append_child("w:rPr").append_child("w:rStyle").append_attribute("w:val") = style;
  if (style == nullptr && is_right_to_left(text)) run.append_child("w:rPr").append_child("w:rtl");
  pugi::xml_node content = run.append_child("w:t");
  content.append_attribute("xml:space") = "preserve";
  content.text() = text.c_str();
}

std::string format_docx(const Document& document) {
  const pugi::xml_document styles = parse_xml(kDocxStyles);
  if (!document.language.empty()) {
    styles.first_element_by_path("w:styles/w:docDefaults/w:rPrDefault/w:rPr")
        .append_child("w:lang")
        .append_attribute("w:val") = document.language.c_str();
  }
  const pugi::xml_document xml = parse_xml(
      R"(<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body/></w:document>)");
  const pugi::xml_node body = xml.first_child().first_child();
  add_docx_run(add_docx_paragraph(body, "Title", document.title), document.title);
  for (const auto& [time, source, text] : document.paragraphs) {
    const pugi::xml_node heading = add_docx_paragraph(body, "Speaker", text);
    add_docx_run(heading, time, "Timestamp");
    if (!source.empty()) add_docx_run(heading, ' ' + source);
    add_docx_run(add_docx_paragraph(body, "Normal", text), text);
  }
  const auto relationship = [](const char* type, const char* target) {
    return fmt::format(fmt::runtime(kDocxRelationships), type, target);
  };
  return zip_files({{"[Content_Types].xml", kDocxContentTypes},
                    {"_rels/.rels", relationship("officeDocument", "word/document.xml")},
                    {"word/_rels/document.xml.rels", relationship("styles", "styles.xml")},
                    {"word/document.xml", text_of_xml(xml, pugi::format_raw)},
                    {"word/styles.xml", text_of_xml(styles, pugi::format_raw)}});
}

}  // namespace

std::string format_document(const Transcript& transcript, OutputFormat format) {
  const std::string title = plain_line(utf8::replace_invalid(transcript.recording));
  const Document document = {title.empty() ? "Transcript" : title,
                             transcript.language == kUnknownLanguage ? "" : plain_line(transcript.language),
                             make_paragraphs(transcript)};
  if (format == OutputFormat::md) return format_markdown(document);
  if (format == OutputFormat::html) return format_html(document);
  return format == OutputFormat::docx ? format_docx(document) : format_plain_document(document);
}

}  // namespace fluister
