// Only NVIDIA's driver can run the result; test/helpers/graph/random_graphs.cpp does so where there is one.
#include "helpers/compile/ptx.hpp"

#include "support/catch.hpp"

namespace cleat::test::ptx_test {
namespace {

using Catch::Contains;
using detail::PtxEntry;

/// Laid out as NVIDIA's compiler does it.
std::string module_with(const std::string& body, const std::string& group_size = "64") {
    return ".version 9.0\n.target sm_90, texmode_independent\n.address_size 64\n\n"
           ".entry sum_more(\n\t.param .u64 sum_more_param_0\n)\n.reqntid 32, 1, 1\n{\n\ttrap;\n\n}\n"
           ".entry sum(\n\t.param .u64 sum_param_0\n)\n.reqntid " +
           group_size + ", 1, 1\n{\n" + body + "\n\tret;\n\n}\n";
}

PtxEntry entry_with(const std::string& body, const std::string& group_size = "64") {
    return PtxEntry::find(module_with(body, group_size), "sum").value();
}

TEST_CASE("the parts of a megakernel have their own parameters and work-groups, and share local memory", "[ptx]") {
    const PtxEntry first = entry_with("\t.shared .align 4 .u32 sum_$_a;\n\t.shared .align 16 .b8 sum_$_ab[100];\n"
                                      "\tld.shared.u32 %r1, [sum_$_ab+4];\n\tst.shared.u32 [sum_$_a], %r1;"),
                   second = entry_with("\tld.param.u64 %rd1, [sum_param_0];\n\tmov.u32 %r1, %ctaid.x;\n"
                                       "\tld.global.nc.u32 %r2, [%rd1];",
                                       "128");
    const std::string both = detail::megakernel_ptx(std::array{&first, &second}, 3);
    CHECK_THAT(both, Contains(".reqntid 128,") && Contains(".minnctapersm 3") && Contains("local_memory[116]") &&
                         !Contains("trap"));
    CHECK_THAT(both, Contains("[local_memory+16+4]") && Contains("[local_memory+0]") && !Contains("sum_$_"));
    CHECK_THAT(both, Contains(".param .u64 part0_param_0") &&
                         Contains("%offset, part1_param_0; add.u64 %parameter0,") && Contains("%rd1,[%parameter0]"));
    CHECK_THAT(both, Contains("%r1,%group;") && Contains("ld.global.u32 %r2"));
}

TEST_CASE("a part of a megakernel waits at its mark, or else as it starts", "[ptx]") {
    const std::string at_start = entry_with("\tearly;").body,
                      at_mark = entry_with("\tearly;\n\t//griddepcontrol.wait\n\tlate;").body;
    CHECK(at_start.find("ld.acquire") < at_start.find("early;"));
    CHECK(at_mark.find("early;") < at_mark.find("ld.acquire"));
    CHECK(at_mark.find("ld.acquire") < at_mark.find("late;"));
}

TEST_CASE("a part of a megakernel arrives after its work, at the counter that the next one awaits", "[ptx]") {
    const PtxEntry first = entry_with("\tearly;"), second = entry_with("\tlate;");
    const std::string both = detail::megakernel_ptx(std::array{&first, &second}, 1);
    CHECK(both.find("early;") < both.find("red.release"));
    CHECK(both.find("red.release") < both.rfind("ld.acquire"));
    CHECK(both.rfind("ld.acquire") < both.find("late;"));
    CHECK_THAT(both, Contains("%counter, %counters, 0;") && Contains("%counter, %counters, 128;") &&
                         Contains("%arrived, [%counter+-128]"));
}

TEST_CASE("parts of a megakernel with one kernel share its code", "[ptx]") {
    const PtxEntry repeated = entry_with("\trepeated;"), other = entry_with("\tother;");
    const std::string all = detail::megakernel_ptx(std::array{&repeated, &other, &repeated}, 1);
    CHECK_THAT(all, Contains("repeated;") && Contains("other;") && Contains(".param .u64 part2_param_0"));
    CHECK(all.find("repeated;") == all.rfind("repeated;"));
    CHECK_THAT(all, Contains("%shift, part2_param_0; mov.b64 %offset, part0_param_0;") && !Contains("part2:"));
}

TEST_CASE("a module for sm_90a has no formatting left, and its kernels can still be parts", "[ptx]") {
    const std::string module =
        detail::for_sm_90a(module_with("\t.shared .align 4 .u32 sum_$_a;\n\t// begin inline asm\n\t{\n\t//sm_90a "
                                       "wgmma.fence;\n\n\t}\n\t// end inline asm\n"
                                       "\tadd.s32 \t%r1, %r2, 1;\n\tmov.b32\t%r3, %r1;\n\t@%p1 ret;"),
                           2);
    CHECK_THAT(module, Contains(".target sm_90a,") && Contains(".minnctapersm 2 .reqntid"));
    CHECK_THAT(PtxEntry::find(module, "sum").value().body,
               Catch::EndsWith("\t{\nwgmma.fence;\n\n\t}\nadd.s32 %r1,%r2,1;\nmov.b32\t%r3,%r1;\n@%p1 bra arrive;\n"
                               "bra arrive;"));
}

TEST_CASE("a kernel that is not whole in itself is no part of a megakernel", "[ptx]") {
    CHECK_FALSE(PtxEntry::find(module_with("") + ".func helper()", "sum"));
    CHECK_FALSE(PtxEntry::find(module_with("\tmov.b32 %r1, %envreg3;"), "sum"));
    CHECK_FALSE(PtxEntry::find(module_with("\tsetmaxnreg.dec.sync.aligned.u32 40;"), "sum"));
    CHECK_FALSE(PtxEntry::find(module_with("\tfence.proxy.tensormap::generic.acquire.gpu [%rd1], 128;"), "sum"));
    CHECK_FALSE(PtxEntry::find(module_with("", "1"), "sum"));
    CHECK_FALSE(PtxEntry::find(module_with(""), "other"));
    CHECK_FALSE(PtxEntry::find("\177ELF", "sum"));
}

} // namespace
} // namespace cleat::test::ptx_test
