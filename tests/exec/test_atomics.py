from tests.exec.running import main

COUNTING = """
entry:; %flag = alloca i32; store i32 0, ptr %flag; br label %loop
loop:; %tries = phi i32 [0, %entry], [%next, %loop]; %wins = phi i32 [0, %entry], [%sum, %loop]
%pair = cmpxchg weak ptr %flag, i32 0, i32 0 seq_cst seq_cst
%won = extractvalue { i32, i1 } %pair, 1; %one = zext i1 %won to i32; %sum = add i32 %wins, %one
%next = add i32 %tries, 1; %more = icmp ult i32 %next, 100; br i1 %more, label %loop, label %end
end:; ret i32 %sum
unreached:
"""


def test_a_weak_cmpxchg_fails_now_and_then_by_the_seed():
    wins = [main(COUNTING, seed=seed).status for seed in (1, 2, 3, 1)]
    assert all(70 < each < 100 for each in wins)
    assert wins[0] == wins[3] and len(set(wins)) > 1
