from helpers.twins import rule_tests
from helpers.vf_twins import case


def streams(order):
    """A lower-case letter stores through that alignment register, and a capital ends its stream."""
    lines = [f"{name} = vf.unalign_reg_for_store()" for name in "abcde"]
    for letter in order:
        store, post = "store_unalign(t, x, {}, 8", "store_unalign_post(t, {}, 0"
        lines += [
            f"vf.{(store if letter.islower() else post).format(letter.lower())}, post_update=True)"
        ]
    return "; ".join(lines)


def addresses(count):
    lines = [f"a{k} = vf.create_addr_reg({8 * k})" for k in range(count)]
    lines += [f"z = vf.load_align(t, a{k})" for k in range(count)] * 2
    return ";     ".join(["for i in pl.range(2):", *lines])


CASES = {
    "vf-address-dtype": case(
        "for i in pl.range(2):;     a = vf.create_addr_reg(256, dtype=DT_<<UINT8|FP8E5M2>>)"
    ),
    "vf-special-registers": case("k = <<1|pl.get_ctrl_spr(0, 1)>>"),
    "vf-alignment-registers": case(f"<<{streams('abcdAeBCDE')}|{streams('abcdeABCDE')}>>"),
    "vf-address-registers": case(f"<<{addresses(8)}|{addresses(9)}>>"),
    "vf-address-strides": case(
        "for i in pl.range(2):;     a = vf.create_addr_reg(<<8|8, 8, 8, 8, 8>>)"
    ),
    "vf-address-loop": case("<<for i in pl.range(2):;     |>>a = vf.create_addr_reg(8)"),
    "vf-address-pairs": case("for i in pl.range(2):;     a = vf.create_addr_reg(<<|i, >>64)"),
}

test_rules = rule_tests("scarce_register", CASES)
