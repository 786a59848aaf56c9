#include "c/store.hpp"

#include "c/arguments.hpp"

namespace cleat::c {
namespace {

class HostStore final : public ProgramStore {
public:
    explicit HostStore(const cleat_store& store) : store_{store} {}

    /// An entry that changes between the two calls fails its checksum.
    std::vector<std::byte> load(const std::string& key) override {
        std::vector<std::byte> entry(store_.load(store_.host, key.c_str(), nullptr, 0));
        if (!entry.empty())
            store_.load(store_.host, key.c_str(), entry.data(), entry.size());
        return entry;
    }

    void save(const std::string& key, std::span<const std::byte> entry) override {
        store_.save(store_.host, key.c_str(), entry.data(), entry.size());
    }

private:
    cleat_store store_;
};

} // namespace

std::shared_ptr<ProgramStore> read_store(const cleat_store& store) {
    check_known(0, store.reserved, "the store");
    const bool has_callback = store.load != nullptr || store.save != nullptr;
    if (store.folder != nullptr && !has_callback)
        return ProgramStore::in_folder(store.folder,
                                       store.max_bytes > 0 ? store.max_bytes : ProgramStore::default_max_bytes);
    if (store.folder != nullptr || store.max_bytes > 0 || (store.load == nullptr) != (store.save == nullptr))
        throw Error{ErrorCode::invalid_argument,
                    "the store takes either a folder and its max_bytes, or both load and save"};
    return has_callback ? std::make_shared<HostStore>(store) : ProgramStore::in_user_cache();
}

} // namespace cleat::c
