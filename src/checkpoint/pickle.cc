#include "checkpoint/pickle.h"

#include <cstring>
#include <map>
#include <utility>

#include "checkpoint/model_errors.h"

namespace fluister {
namespace {

// Pickle's stack machine. The comments give the opcodes' names in Python's pickletools.
class Unpickler {
 public:
  using Object = Pickle::Object;
  using Kind = Object::Kind;

  Unpickler(std::string_view bytes, const std::filesystem::path& path, std::deque<Object>& objects)
      : bytes_(bytes), path_(path), objects_(objects) {}

  const Object* run() {
    for (auto opcode = number<std::uint8_t>(); opcode != '.'; opcode = number<std::uint8_t>()) execute(opcode);
    return top();
  }

 private:
  void execute(std::uint8_t opcode) {
    switch (opcode) {
      case 0x80:  // PROTO
        take(1);
        return;
      case '(':  // MARK
        return marks_.push_back(stack_.size());
      case '}':   // EMPTY_DICT
      case 'N':   // NONE
      case 0x88:  // NEWTRUE
      case 0x89:  // NEWFALSE
        return push({});
      case 'K':  // BININT1
        return push({Kind::integer, number<std::uint8_t>()});
      case 'M':  // BININT2
        return push({Kind::integer, number<std::uint16_t>()});
      case 'J':  // BININT
        return push({Kind::integer, number<std::int32_t>()});
      case 'X':  // BINUNICODE
        return push({.kind = Kind::text, .text = take(number<std::uint32_t>())});
      case 'c':  // GLOBAL
        push({.kind = Kind::name, .text = take(bytes_.find('\n', bytes_.find('\n') + 1))});
        take(1);
        return;
      case ')':  // EMPTY_TUPLE
        return push({Kind::tuple});
      case 0x85:  // TUPLE1 to TUPLE3
      case 0x86:
      case 0x87:
        return push({.kind = Kind::tuple, .parts = pop(opcode - 0x84)});
      case 't':  // TUPLE
        return push({.kind = Kind::tuple, .parts = pop_to_mark()});
      case 'R':  // REDUCE
        return push({.kind = Kind::call, .parts = pop(2)});
      case 'Q':  // BINPERSID
        return push({.kind = Kind::persistent_id, .parts = pop(1)});
      case 'b':  // BUILD, which sets attributes that a state dict does not need.
        pop(1);
        return;
      case 's':  // SETITEM
        return add_entries(pop(2));
      case 'u':  // SETITEMS
        return add_entries(pop_to_mark());
      case 'q':  // BINPUT
        return remember(number<std::uint8_t>());
      case 'r':  // LONG_BINPUT
        return remember(number<std::uint32_t>());
      case 'h':  // BINGET
        return recall(number<std::uint8_t>());
      case 'j':  // LONG_BINGET
        return recall(number<std::uint32_t>());
      default:
        fail(ErrorKind::bad_model, "{} is not a plain PyTorch state dict: its pickle has the opcode {:#04x}.",
             path_.string(), opcode);
    }
  }

  void expect(bool condition) const {
    if (!condition) fail_damaged(path_, "its pickle is malformed");
  }

  std::string_view take(std::size_t size) {
    expect(size <= bytes_.size());
    return std::exchange(bytes_, bytes_.substr(size)).substr(0, size);
  }

  template <typename Number>
  Number number() {
    Number value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  void push(Object object) { stack_.push_back(&objects_.emplace_back(std::move(object))); }

  Object* top() const {
    expect(!stack_.empty());
    return stack_.back();
  }

  std::vector<const Object*> pop(std::size_t count) {
    expect(count <= stack_.size());
    std::vector<const Object*> popped(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return popped;
  }

  std::vector<const Object*> pop_to_mark() {
    expect(!marks_.empty() && marks_.back() <= stack_.size());
    const std::size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return pop(count);
  }

  void add_entries(const std::vector<const Object*>& added) {
    expect(added.size() % 2 == 0);
    top()->entries.insert(top()->entries.end(), added.begin(), added.end());
  }

  void remember(std::uint32_t key) { memo_[key] = top(); }

  void recall(std::uint32_t key) {
    expect(memo_.contains(key));
    stack_.push_back(memo_[key]);
  }

  std::string_view bytes_;
  const std::filesystem::path& path_;
  std::deque<Object>& objects_;
  std::vector<Object*> stack_;
  std::vector<std::size_t> marks_;
  std::map<std::uint32_t, Object*> memo_;
};

}  // namespace

Pickle::Pickle(std::string_view bytes, const std::filesystem::path& path)
    : root_(Unpickler(bytes, path, objects_).run()) {}

}  // namespace fluister
