#include "workers/hip/modules.h"

#include <dlfcn.h>

#include <cstring>
#include <map>
#include <ranges>
#include <utility>

#include "workers/hip/code_size.h"
#include "workers/hip/handles.h"
#include "workers/hip/memory.h"

namespace wavegate::hip {

struct Module {
  uint64_t number;
  Span image;
  std::map<std::string, Kernel> kernels;
};

// What the compiler passes to __hipRegisterFatBinary.
struct FatBinary {
  uint32_t magic, version;
  const void* bundle;
};

namespace {

constexpr uint32_t kFatBinaryMagic = 0x48495046;

// It outlives a fork, unlike what the engine has loaded.
struct Registry {
  struct Symbol {
    const FatBinary* binary;
    const char* name;
  };
  struct Managed {
    const char* name;
    void* storage;
    size_t size;
  };
  std::vector<const FatBinary*> binaries;
  std::map<const void*, Symbol> kernels;
  std::map<const void*, Symbol> variables;
  std::multimap<const FatBinary*, Managed> managed;
};

Registry& Registered() {
  static auto* registry = new Registry;
  return *registry;
}

struct Loaded {
  std::map<const FatBinary*, Module*> modules;
  // By the host's function, and by its own address, which is its hipFunction_t.
  std::map<const void*, const Kernel*> kernels;
};

Module* Load(std::string_view code, const std::string& name, bool is_needed) {
  TheDevice();
  Connection& engine = Connection::Get();
  const Done loaded = engine.Ask(LoadModule{Staged(code).span(), is_needed}, name);
  const Span image = engine.arena().Allocate(loaded.size);
  engine.Ask(PlaceModule{loaded.value, engine.arena().AddressAt(image.offset), image.offset});
  return Handles<Module>::Add({loaded.value, image});
}

Done VariableIn(const Module& module, const char* name) {
  Require(name != nullptr);
  return Connection::Get().Ask(FindVariable{module.number}, name);
}

Module& ModuleOf(const FatBinary* binary) {
  Module*& module = OfThisDevice<Loaded>().modules[binary];
  if (module != nullptr) return *module;
  if (binary->magic != kFatBinaryMagic) Lacks("GPU code that has been moved out into a .kpack archive");
  module = Load(CodeAt(binary->bundle), FileHolding(AddressOf(binary)).path, true);
  // The device's variable of that name points to the storage.
  for (auto [each, end] = Registered().managed.equal_range(binary); each != end; ++each) {
    const uint64_t storage = AddressOf(each->second.storage);
    std::memcpy(BytesAt(VariableIn(*module, each->second.name).value), &storage, sizeof storage);
  }
  return *module;
}

const Kernel& KernelIn(Module& module, const char* name) {
  Require(name != nullptr);
  if (const auto known = module.kernels.find(name); known != module.kernels.end()) return known->second;
  std::string slots;
  const auto facts = Connection::Get().Ask<KernelFacts>(FindKernel{module.number}, name, &slots);
  Kernel& kernel =
      module.kernels[name] = {facts, std::vector<ArgumentSlot>(slots.size() / sizeof(ArgumentSlot))};
  slots.copy(reinterpret_cast<char*>(kernel.arguments.data()), slots.size());
  return *(OfThisDevice<Loaded>().kernels[&kernel] = &kernel);
}

Done VariableFor(const void* symbol) {
  const auto found = Registered().variables.find(symbol);
  Require(found != Registered().variables.end(), kInvalidSymbol);
  const auto [binary, name] = found->second;
  for (auto [each, end] = Registered().managed.equal_range(binary); each != end; ++each) {
    if (each->second.name == name) return {AddressOf(each->second.storage), each->second.size};
  }
  return VariableIn(ModuleOf(binary), name);
}

}  // namespace

Device::Device() : Properties() {
  // The bundles of one file have the same targets, so the smallest speaks for them.
  std::map<const void*, std::string_view> smallest;
  std::vector<const void*> files;
  for (const FatBinary* binary : Registered().binaries) {
    Dl_info file{};
    if (binary->magic != kFatBinaryMagic || dladdr(binary, &file) == 0) continue;
    const std::string_view code = CodeAt(binary->bundle);
    const auto [known, is_new] = smallest.try_emplace(file.dli_fbase, code);
    if (is_new) files.push_back(file.dli_fbase);
    if (code.size() < known->second.size()) known->second = code;
  }
  // The program registers after its libraries, and has the first say.
  for (const void* file : std::views::reverse(files))
    Connection::Get().Ask(Offer{Staged(smallest[file]).span()});
  static_cast<Properties&>(*this) = Connection::Get().Ask<Properties>(Describe{}, {}, &target);
}

const Device& TheDevice() { return OfThisDevice<Device>(); }

const Kernel& KernelFor(const void* function) {
  auto& kernels = OfThisDevice<Loaded>().kernels;
  if (const auto known = kernels.find(function); known != kernels.end()) return *known->second;
  const auto found = Registered().kernels.find(function);
  Require(found != Registered().kernels.end(), kInvalidDeviceFunction);
  const Kernel& kernel = KernelIn(ModuleOf(found->second.binary), found->second.name);
  return *(kernels[function] = &kernel);
}

void* PartOfVariable(const void* symbol, size_t offset, size_t size) {
  const Done variable = VariableFor(symbol);
  Require(offset <= variable.size && size <= variable.size - offset);
  return BytesAt(variable.value + offset);
}

// NOLINTBEGIN(bugprone-reserved-identifier): the compiler calls them by these names.
WAVEGATE_EXPORT const FatBinary* __hipRegisterFatBinary(const FatBinary* binary) {
  Call([&] { Registered().binaries.push_back(binary); });
  return binary;
}
WAVEGATE_EXPORT void __hipUnregisterFatBinary(const FatBinary* binary) {
  Call([&] {
    std::erase(Registered().binaries, binary);
    // Another library may come to lie at the same address.
    if (!Connection::IsOpen()) return;
    auto& loaded = OfThisDevice<Loaded>();
    if (loaded.modules.erase(binary) == 0) return;
    std::erase_if(loaded.kernels, [](const auto& entry) { return entry.first != entry.second; });
    Registered().managed.erase(binary);
  });
}
WAVEGATE_EXPORT void __hipRegisterFunction(const FatBinary* binary, const void* function,
                                           const char* /*name*/, const char* device_name) {
  Call([&] { Registered().kernels[function] = {binary, device_name}; });
}
WAVEGATE_EXPORT void __hipRegisterVar(const FatBinary* binary, const void* variable, const char* /*name*/,
                                      const char* device_name) {
  Call([&] { Registered().variables[variable] = {binary, device_name}; });
}
WAVEGATE_EXPORT void __hipRegisterManagedVar(const FatBinary* binary, void** pointer, const void* initial,
                                             const char* name, size_t size) {
  Call([&] {
    *pointer = std::memcpy(AllocateBlock(size, Block::kManaged), initial, size);
    Registered().managed.insert({binary, {name, *pointer, size}});
    Registered().variables[*pointer] = Registered().variables[static_cast<void*>(pointer)] = {binary, name};
  });
}
// Only the calls that bind one are missing.
WAVEGATE_EXPORT void __hipRegisterTexture() {}
WAVEGATE_EXPORT void __hipRegisterSurface() {}
// NOLINTEND(bugprone-reserved-identifier)

WAVEGATE_EXPORT Error hipModuleLoad(Module** module, const char* path) {
  return Call([&] {
    const std::string code = ReadFile(&Out(path));
    Require(!code.empty(), kFileNotFound);
    Out(module) = Load(code, path, false);
  });
}
WAVEGATE_EXPORT Error hipModuleLoadData(Module** module, const void* code) {
  return Call([&] { Out(module) = Load(CodeAt(code), "", false); });
}
WAVEGATE_EXPORT Error hipModuleLoadDataEx(Module** module, const void* code) {
  return hipModuleLoadData(module, code);
}
WAVEGATE_EXPORT Error hipModuleLoadFatBinary(Module** module, const void* code) {
  return hipModuleLoadData(module, code);
}
WAVEGATE_EXPORT Error hipModuleUnload(Module* module) {
  return Call([&] {
    for (const auto& [name, kernel] : Handles<Module>::Get(module).kernels)
      OfThisDevice<Loaded>().kernels.erase(&kernel);
    Connection::Get().Ask(UnloadModule{module->number});
    Connection::Get().arena().Release(module->image);
    Handles<Module>::Remove(module);
  });
}
WAVEGATE_EXPORT Error hipModuleGetFunction(const Kernel** kernel, Module* module, const char* name) {
  return Call([&] { Out(kernel) = &KernelIn(Handles<Module>::Get(module), name); });
}
WAVEGATE_EXPORT Error hipGetFuncBySymbol(const Kernel** kernel, const void* function) {
  return Call([&] { Out(kernel) = &KernelFor(function); });
}
WAVEGATE_EXPORT Error hipModuleGetGlobal(void** address, size_t* size, Module* module, const char* name) {
  return Call([&] {
    const Done variable = VariableIn(Handles<Module>::Get(module), name);
    if (address != nullptr) *address = BytesAt(variable.value);
    if (size != nullptr) *size = variable.size;
  });
}
WAVEGATE_EXPORT Error hipGetSymbolAddress(void** address, const void* symbol) {
  return Call([&] { Out(address) = BytesAt(VariableFor(symbol).value); });
}
WAVEGATE_EXPORT Error hipGetSymbolSize(size_t* size, const void* symbol) {
  return Call([&] { Out(size) = VariableFor(symbol).size; });
}

}  // namespace wavegate::hip
