format: 1
provenance: model-written
cues:
  anhedonia:
    0:
      - You put on an old favorite song and liked it every bit as much as you always have.
      - Whenever a free hour has come along, there has been something you really wanted to spend it on.
      - Someone mentioned a subject you love, and your curiosity jumped at it, as it reliably does.
      - The small treats of your routine have kept their appeal right through the past fortnight.
      - You already have something in mind for your next free afternoon, and you are looking forward to it as usual.
      - Funny things still strike you as funny, and you catch yourself saving them up to tell somebody.
      - Your usual pastime has been rewarding each time you picked it up, with no need to talk yourself into it.
      - An unusual evening sky caught your eye, and you enjoyed it the way you normally enjoy such things.
      - Your list of things you would like to try keeps growing, because ideas keep appealing to you.
      - Hearing what people you know have been up to still draws you in, and your questions are sincere.
      - Whatever else has been going on, the things you do for fun have gone on being fun.
      - You came across something new about a longtime hobby and were as keen as ever to know more.
      - Looking back over recent days, you can pick out something you were glad to be doing in each of them.
      - A warm shower, a good tune, a bit of banter all give you the same satisfaction they always did.
    1:
      - Your favorite music did nothing for you on an odd afternoon here and there, though the rest of the time you loved it.
      - You passed up your usual pastime on a few separate evenings because it seemed dull, then happily went back to it.
      - Now and then a day comes when nothing appeals to you, but by the next your usual enthusiasms have returned.
      - A chat you would normally relish left you cold recently; that has happened only occasionally, and you enjoyed the others.
      - Most of your free time has been fun, apart from a stray day or so when you could not think of anything you wanted.
      - It surprised you to shrug at a plan you had liked, since such indifferent days have been few and far between.
      - On scattered days you merely went through the motions of a hobby that otherwise still delights you.
      - Jokes generally land with you, although you can recall the occasional day lately when none of them seemed amusing.
      - Against a fortnight with plenty you enjoyed, the few bored days when nothing sounded good seem out of character.
      - You usually like catching up on your favorite subject, and only on a few days could you not have cared less.
      - Every so often your small daily treats lose their shine for the day, and then they are lovely again for a good while.
      - An invitation arrived on a rare day when everything seemed uninviting; on most recent days you would have wanted to go.
      - You abandoned a game out of sheer indifference, something that has cropped up only sporadically in an otherwise enjoyable fortnight.
      - Looking forward to things comes naturally to you, except for a handful of isolated days lately when the anticipation went missing.
    2:
      - Music has been just background noise to you on most days, though there were some when it really moved you again.
      - Your hobby sits ignored more often than not because it holds no appeal, yet on certain days you truly want it and enjoy it.
      - You had real fun for a whole day recently, and a few others were similar, but the bulk of the fortnight left you indifferent.
      - Days when nothing sounds worth doing now clearly outnumber the days when you get a kick out of things, although those still come.
      - Usually lately you laugh only to be polite; then comes a day or so when things are funny for real.
      - For runs of days you cannot care about your favorite subject, before the curiosity returns for a shorter spell.
      - Most suggestions get a shrug from you at present, but on your better days you say yes and have a good time.
      - More of your free evenings than not have felt like empty time to get through, though you have properly enjoyed some.
      - Through the larger part of each week your little treats give you nothing, while on the remaining days they work as before.
      - You have been faking enthusiasm for people's news on the majority of days, with some welcome days when you honestly wanted to hear it.
      - Boredom with everything has become your more common state, broken by whole days when your old pastimes are appealing again.
      - A game you love was fun on a few recent days; on all the rest, neither it nor anything else tempted you.
      - When you look ahead in the morning, there is typically nothing you fancy doing, though on some days a plan does excite you.
      - Your keenness for things still turns up for a day here and there, but it has been missing for most of the fortnight.
    3:
      - Every song you used to love is just sound now, whichever day you try it and whatever you put on.
      - You have searched the whole fortnight for a moment you enjoyed and come up with nothing.
      - Day after day your hobby lies where you left it, without the faintest pull to go back.
      - Asked what you would like to do, you draw the same blank each day, because absolutely nothing appeals.
      - Any laugh you have given lately was put on; no day has brought anything that truly amused you.
      - Good news, nice weather, a kind invitation all leave you equally indifferent, and that never varies from day to day.
      - You try something you used to love each evening, and each evening it gives you nothing back.
      - Looking forward to things has stopped altogether, so every upcoming day seems to you like a list of motions to go through.
      - The subject you could always talk about for hours has bored you continuously, without a flicker of the old curiosity.
      - From morning to night, weekends included, nothing you do feels any more rewarding than sitting in a waiting room.
      - You have given up your little daily treats, since they had stopped doing anything for you on any day.
      - People tell you their news and you act keen, but the caring has been absent throughout, with no exceptions.
      - Your free time is uniformly blank now; there has not been a day when anything seemed worth picking up.
      - Even the occasion you would normally like best was no fun, exactly like everything else on every recent day.
  depressed_mood:
    0:
      - Your spirits have held steady lately, and ordinary annoyances pass without leaving any gloom behind them.
      - When someone asked how your mood was, you said it was fine and realized you meant it.
      - A plan fell through, and you took it in stride, assuming as usual that things would work out.
      - Thinking about the coming months, you see a fair chance of good things, and that view has not wavered.
      - You cannot recall a day in the past fortnight when sadness settled on you.
      - Quiet moments alone have felt peaceful to you, with nothing sorrowful waiting underneath them.
      - Gray weather has stayed outside the window; your own outlook has been bright enough throughout.
      - You heard a sad story and felt for the people in it, while your own mood stayed as level as usual.
      - Whatever problems you have at present look solvable to you, and none has darkened a day.
      - Emotionally, your recent days have started and ended on an even keel, without any real dips.
      - You have had no reason to put on a brave face, because there has been no unhappiness to cover.
      - Tears have been nowhere near lately, even when you were talking about something difficult.
      - Somebody described a spell of the blues, and you noticed that nothing in your fortnight resembled it.
      - Your heart has felt reasonably light, and tomorrow consistently seems like something that will turn out all right.
    1:
      - Sadness crept up on you on a few unconnected evenings, but your spirits were good the rest of the time.
      - You got unexpectedly teary over something small, on the kind of blue day that has come only occasionally.
      - Now and again the future looks bleak to you for a day, and then your usual optimism takes over for a good stretch.
      - Gloomy afternoons have been few and widely spaced, and they stand out against your otherwise steady mood.
      - Mostly you have been content, apart from the odd day when your heart sank for no clear reason.
      - Someone caught you looking glum and was surprised, since such days have been the exception for you.
      - On a handful of scattered mornings you felt sorrowful, and each time it had cleared by the following day.
      - You have needed a brave face only here and there; on most days your cheerfulness has been real.
      - The blues pay you a brief visit every so often, leaving long runs of perfectly decent days in between.
      - A passing remark left you low until bedtime, a rare sort of dip in a generally even fortnight.
      - You can name the few days when you felt like crying, precisely because all the others were fine.
      - Although your outlook is normally hopeful, an isolated day or so lately had you doubting that anything would improve.
      - Your mood clouds over sporadically, never for longer than a day, and is clear far more often.
      - There has been an occasional evening when you sat with a lump in your throat, though ordinarily you feel all right.
    2:
      - Sadness has kept you company on most days, although it has lifted completely on some and you felt like yourself.
      - More often than not you are close to tears by evening, yet certain days pass with your spirits quite steady.
      - The future looks bleak to you for days running, then brightens for a day or so before darkening again.
      - You remember the few lighthearted days of this fortnight clearly, because the rest were so gloomy.
      - Telling people you are fine has usually been a cover for unhappiness, though on some days it was the truth.
      - Your heart is heavy for the greater part of each week, with a short break when it really does ease.
      - If you marked your blue days on a calendar they would plainly be the majority, with some clear squares among them.
      - A whole day in good spirits still comes your way now and then, but low days are what you mainly get.
      - Most days a sinking sorrow sets in by breakfast and stays until night, though some days you are spared it altogether.
      - You thought the gloom had gone when you had some good days, but it came back and has taken most of the fortnight.
      - Hope visits you on a minority of days, and on the rest you doubt that anything will get better.
      - Lately you typically carry a lump in your throat, though you do get real days off from the sadness.
      - Anyone seeing you daily would have found you downcast much more often than cheerful, while still catching some truly good days.
      - Long stretches of misery and shorter stretches of feeling all right have been taking turns with you.
    3:
      - Sadness is there when your day begins and still there when it ends, every day, without a break.
      - You have cried or been on the edge of it daily, and cannot remember when that last was not so.
      - No matter which day you look ahead from, the future appears completely dark to you.
      - The ache of unhappiness in your chest has not lifted for so much as an afternoon this fortnight.
      - Each time you tell somebody you are fine it is untrue, because the misery never lets up.
      - Weekday or weekend, in company or alone, you are under the same unbroken gloom.
      - You used to have good days between the bad, but now every day is a sorrowful day.
      - Kind words do not shift your mood even briefly; it has stayed at the bottom the entire time.
      - Morning after morning you check whether the despair has gone, and it is always right where it was.
      - Something like grief follows you through all your days, and you have stopped expecting a day off from it.
      - Your spirits have been on the floor from waking until bedtime, each day as bleak as the last.
      - Your conviction that things will never get better has been constant, day in and day out.
      - Whenever the room goes quiet your eyes fill, and that has been true on every day of the fortnight.
      - A brave face has become a daily necessity for you, since underneath it you are continuously wretched.
  sleep:
    0:
      - You drift off soon after the light goes out and wake at about the time you intend, night after night.
      - Your nights have been so uneventful lately that you would struggle to say anything about them.
      - If a noise stirs you in the dark, you turn over and are gone again within moments.
      - Bedtime and getting-up time have kept to your normal pattern, with a sensible amount of sleep between them.
      - Somebody complained about lying awake, and you realized that has not happened to you all fortnight.
      - Whatever the day has held, sleep arrives for you on schedule and lasts as long as it should.
      - You have no idea what the clock says in the small hours, because you are reliably asleep then.
      - Even with no alarm set, you wake near your usual hour, neither far too early nor far too late.
      - Going to bed is simple for you; you settle, close your eyes, and next thing it is time to get up.
      - You have needed no tricks to get to sleep and no extra hours in bed either.
      - The length of your sleep has been about right for you on all the recent nights you can recall.
      - Your sleep has stayed in its proper place, filling the night without spilling over into the day.
      - Nodding off takes you only a short while, and you consistently sleep through until morning.
      - Of all the things you might want to change at present, your sleeping pattern is not on the list.
    1:
      too_little:
        - On the odd night you lay awake long after turning in, but you slept normally on all the others.
        - You saw the small hours on the clock on a few scattered nights, in an otherwise sound fortnight of sleep.
        - Every so often you wake well before dawn and cannot get back off, then have a run of good nights.
        - A night of tossing and turning took you by surprise, as those have been only occasional.
        - Sleep generally comes quickly to you, except for a handful of separate nights when it kept you waiting for hours.
        - Solid nights have been the rule for you, with just a sprinkling of nights when your sleep came in pieces.
        - Now and then you have given up and sat in another room, wide awake, though ordinarily you sleep straight through.
        - You can pick out your few short nights individually, because the rest were full and unbroken.
        - Waking repeatedly has been a sporadic nuisance for you, and the following night has always been fine.
      too_much:
        - You slept hours past your usual time on a few separate mornings, and got up normally on the rest.
        - Occasionally a short lie-down has swallowed your afternoon despite a full night, though most days you need no nap.
        - It startled you to wake near midday, since such overlong sleeps have happened only here and there.
        - Your sleep is generally its normal length, apart from the odd night when it ran on far longer than you meant.
        - Now and again you go to bed very early and still wake late, then return to ordinary hours for a good while.
        - An alarm usually gets you up, but on a handful of scattered days you slept on for hours afterward.
        - Sleeping much of the day away is something you have done on a few isolated occasions, amid otherwise regular hours.
        - Only sporadically have you dozed through a morning you had plans for; your usual rising time has mostly held.
        - Now and again you sleep hours longer than you meant to, but your nights are mostly their usual length.
    2:
      too_little:
        - Most nights you lie awake for hours, although on some you drop off quickly and sleep right through.
        - Waking long before dawn has become more common for you than not, with some nights that still last until morning.
        - You get a run of broken nights, then a sound night or so, and then another long broken run.
        - The few nights you slept properly stand out, because the bulk of the fortnight was spent tossing and turning.
        - Usually you see the small hours on the clock, yet each week also gives you some nights of undisturbed sleep.
        - Your short nights clearly outnumber your full nights now, though the full kind has not disappeared.
        - At bedtime you expect a long wait for sleep and are generally right, but some nights turn out perfectly fine.
        - For the larger part of each week you keep surfacing through the night; on the remaining nights you never stir.
        - Sleep comes easily to you on a minority of nights, and on all the others you get only scraps of it.
      too_much:
        - On most days you sleep hours longer than you intend, though on some you are up at your proper time.
        - Long daytime naps on top of a full night are now your usual pattern, with a few days each week free of them.
        - You have slept the morning away more often than not, while still managing some days of entirely normal hours.
        - Your ordinary-length nights are the minority lately; the others run on far beyond what you used to need.
        - For days in a row you sleep right past the alarm, then keep regular hours briefly before it starts again.
        - The bulk of your evenings end very early in a marathon sleep, but certain nights are just their old length.
        - Getting up on time has happened on a few days, which you remember because you overslept heavily on all the rest.
        - Extra sleep takes a big bite out of the majority of your days, although it leaves some completely alone.
        - You typically wake to find it far later than planned, yet there have been real breaks when your old schedule returned.
    3:
      too_little:
        - Every night without exception you lie in the dark for hours before any sleep comes.
        - You have not slept through until morning on any night of the past fortnight.
        - Long before dawn you are awake for good, and it happens daily, weekends included.
        - Night after night your sleep comes in scraps, with long wakeful gaps and never a decent stretch.
        - Earlier bedtimes, later bedtimes, a darker room have made no difference; all your nights are short and broken.
        - You know every sound your home makes in the small hours, because you are awake to hear them nightly.
        - Asked when you last had a proper night of sleep, you had to think back well beyond this fortnight.
        - Tossing and turning is now simply what your bed is for, with no good nights in between.
        - Each night you hope this will be the night you sleep, and each night you watch the clock instead.
      too_much:
        - Every day you sleep far beyond what used to be a full night, regardless of when you went to bed.
        - You have overslept by hours on each morning of the fortnight, however many alarms you set.
        - A long night followed by a long daytime sleep has become your daily pattern, with no exceptions.
        - Weekday or weekend, sleep swallows hours of your day that you always used to spend awake.
        - You cannot recall a recent night of ordinary length; all of them have stretched on and on.
        - Day after day you wake, roll over, and lose another large piece of the morning to sleep.
        - Your waking day has shrunk at both ends, because you turn in early and surface late without fail.
        - Each evening you resolve to sleep only a normal amount, and you have overshot enormously every time.
        - There has been no break in your marathon sleeping, not even on days when you badly needed to be up.
  fatigue:
    0:
      - You have had enough in the tank for whatever each day asked, with some left over in the evening.
      - Everyday chores take no more out of you than they ever did, and you finish them without flagging.
      - An unexpected errand came up late in the day, and as usual you had the strength for it.
      - Your stamina has been dependable all fortnight, so you never think about rationing it.
      - Afternoons go by without any slump, and your body feels about as fresh as it did earlier.
      - When somebody said they were worn out all the time, you could not match it to anything recent of your own.
      - After a busy stretch, a short breather is all you need to be fully recharged.
      - Washing, dressing and getting the day started have cost you no noticeable physical effort.
      - Your arms and legs have felt their normal selves, with no heaviness or drained sensation on any day.
      - Nothing has been put off lately because you lacked the physical steam to do it.
      - You came back from a round of errands with fuel to spare, which is typical of recent days.
      - Whatever else is hard at the moment, your batteries have stayed well charged from morning to evening.
      - A full day leaves you only as spent as it reasonably should, and an easy day hardly uses you up.
      - You have been able to count on your usual vigor whenever something needed doing.
    1:
      - On a few scattered afternoons you ran out of steam early, though your stamina was normal the rest of the time.
      - A simple errand wiped you out recently, which was odd, because such drained days have been rare.
      - Now and then your limbs feel leaden for a day, and afterward you are back to full strength for a good while.
      - You generally have plenty in the tank, apart from the occasional day when it is empty by noon.
      - The dishes waited on an evening or so when you were too spent; ordinarily you have strength to spare.
      - Weariness catches up with you at wide intervals, takes a day from you, and leaves the many others lively.
      - Only here and there have you needed to sit and recover after something as small as tidying up.
      - Your batteries have gone flat on a handful of separate days, and each time were recharged by the next.
      - You can point to the few days when your body dragged, since all the others took no special effort.
      - Every so often you feel wrung out for no good reason, but most days your vigor lasts until evening.
      - Hearing yourself say you were exhausted was unusual; it has been true on just the odd day lately.
      - An isolated day of running on fumes turns up sporadically in what has otherwise been an energetic fortnight for you.
      - Carrying your shopping is normally nothing, although on a stray day or so it used up all you had.
      - You trimmed your plans on a few unconnected days for lack of strength, and had enough for everything on the others.
    2:
      - Most days you are drained by noon, although on some your strength holds right through to evening.
      - Your limbs feel like wet sand more often than not, yet there are whole days when they are light again.
      - You save chores for the few days each week when you have real stamina, because on the rest you are spent.
      - Exhaustion has claimed the bigger share of each week, though both weeks also held some days of your old strength.
      - A small errand usually wipes you out lately, but on your better days it costs you nothing.
      - The days when you felt physically fresh were real, and they were clearly outnumbered by the weary kind.
      - For the greater part of the fortnight you have run on fumes, with some days of a properly full tank.
      - Getting washed and dressed typically uses up much of your strength, except on certain days when you feel your old vigor.
      - You have had to ration your effort on the majority of days, while a minority needed no such care.
      - Being worn out is now your more usual condition, interrupted by the occasional entire day of feeling strong.
      - When asked how you are, the honest answer has mainly been exhausted, though on a few days it was full of life.
      - Your batteries hold their charge on some days, but on a good many more they are flat before you have done anything.
      - After a rare energetic day you hoped the weariness was over; it has filled most days since, sparing just a few.
      - Sitting to recover between small tasks is routine for much of your week, and unnecessary on the days left over.
    3:
      - You are drained before the day has properly begun, every day, and it never picks up.
      - Your body has felt as if it were filled with lead for the entire fortnight, without a day of relief.
      - Resting restores nothing; day after day you are just as spent afterward as you were before.
      - Even washing and dressing leaves you needing to sit and recover, and that is true each morning.
      - You cannot remember a recent day on which you had any physical strength to spare.
      - Busy day or empty day, the same bone-deep exhaustion is with you from start to finish.
      - Every small chore has to be budgeted now, daily, because your tank is permanently close to empty.
      - There used to be days when your stamina came back, but lately the weariness has no gaps in it.
      - Whenever anybody asks how you are, on whatever day, the truthful answer is utterly worn out.
      - Lifting a bag or a laundry basket has felt like heavy labor to you on all of your recent days.
      - You keep waiting for a day with enough steam to catch up on things, and none has come.
      - Your batteries show empty morning, noon and night, and have done so continuously.
      - The shortest errand uses up everything you have, no matter which day you attempt it.
      - Running on fumes has become your constant state, weekends included, with never so much as a fresh afternoon.
  appetite:
    0:
      - You get hungry around your usual mealtimes, eat a normal amount, and think no more about it.
      - Your portions have been the same as ever, neither left unfinished nor followed by endless extras.
      - The food you buy has been lasting just about as long as you expect it to.
      - Stopping when you are comfortably full has come naturally at all your recent meals.
      - Nobody sharing a table with you this fortnight would have noticed anything different about how much you eat.
      - Hunger turns up on time, a regular meal settles it, and you are fine until the next.
      - You have neither had to coax yourself to eat nor had to hold yourself back.
      - Whatever the day has been like, your eating has kept to its familiar, steady pattern.
      - The smell of cooking makes you ready for a meal, and an ordinary plateful is just right.
      - Someone talked about their eating going haywire, and you realized yours has not changed a bit.
      - A snack now and then is just a snack for you, and your meals carry on as they always have.
      - You serve yourself the amount you think you want, and it reliably turns out to be correct.
      - Looking back over the fortnight, you find no meals skipped for lack of hunger and none that got out of hand.
      - Your stomach has been giving you clear, sensible signals about when to start eating and when to stop.
    1:
      too_little:
        - On a few separate days you had no wish for lunch, but otherwise you have eaten as usual.
        - You left most of a meal recently, which stood out because your hunger goes missing only occasionally.
        - Now and then food holds no attraction for a day, and by the next you are clearing your plate again.
        - Your meals have mostly been normal, except for the odd evening when a few bites were all you wanted.
        - Here and there you have reached late afternoon without any hunger, though it generally arrives right on time.
        - Leftovers from meals you only picked at have appeared on the odd day; as a rule you eat your normal share.
        - Only on a handful of scattered days did you have to coax yourself to eat anything.
        - On the odd evening your stomach seems closed and dinner goes back untouched, but usually you eat it as you always have.
        - Skipping a meal because you cannot face it has been a rare event in your otherwise steady eating.
      too_much:
        - On the odd evening you kept eating well past full, though your meals were ordinary the rest of the time.
        - You emptied a whole packet of snacks without being hungry, something that has happened on only a few scattered days.
        - Every so often you have a day of constant grazing, followed by a good run of normal eating.
        - Your portions are generally sensible, apart from an occasional day when you go back for helping after helping.
        - A bottomless sort of hunger has hit you on a few unconnected days and left you alone otherwise.
        - It surprised you to be hunting for more food straight after dinner, since you seldom have days like that.
        - Cravings have got the better of you on a handful of separate days; on most, a regular meal is enough.
        - Eating until your stomach hurt was the exception this fortnight, confined to a few days spaced well apart.
        - Now and again you put away far more than you meant to, and the next day your eating is back to normal.
    2:
      too_little:
        - Most days you only pick at your meals, although on some you are properly hungry and finish everything.
        - Hunger skips you more often than not lately, but it still shows up for a full day here and there.
        - Proper meals, eaten because you want them, happen on some days; on a good many more you get by on forced mouthfuls.
        - Your plate usually goes back largely untouched, with a minority of days when you want the whole meal.
        - For the larger part of each week you must remind yourself to eat; on the remaining days your stomach does the reminding.
        - The few days you ate well are easy to recall, because you could barely face food on the rest.
        - Food keeps spoiling because on the majority of days you want none of it, despite some days of regular meals.
        - Days of missing meals without noticing now clearly outnumber your days of ordinary eating, though you still get those.
        - Typically a few bites fill you up, yet on certain days your old hunger is entirely back.
      too_much:
        - Most evenings you carry on eating long after you are full, though on some a normal dinner is the end of it.
        - Grazing from morning to night is now more common for you than not, with real days of just regular meals.
        - You eat far more than you need for days at a stretch, get a brief spell of ordinary portions, then start again.
        - Cravings run the greater part of your week, while on the other days they leave you entirely in peace.
        - Your food shopping runs out early, because the days of extra helpings clearly outnumber the days you eat sensibly.
        - Usually you are looking for more soon after a big meal, but certain days you feel satisfied and simply stop.
        - There were a few days this fortnight when you ate your old amount; on all the rest you ate until it was uncomfortable.
        - An opened packet gets finished on the majority of your days, hungry or not, although some days you feel no such urge.
        - You still have whole days of normal eating now and then, but mainly your hunger seems to have no bottom.
    3:
      too_little:
        - You have not felt hungry on any day of the past fortnight, and eat only because you know you should.
        - Every meal, every day, ends with most of it still on your plate.
        - Day after day you force in a few mouthfuls and then cannot face another.
        - Whatever is served and whenever it comes, your stomach says no, with no days of exception.
        - You would forget food entirely without reminders, and that has been so daily, weekends included.
        - The last full meal you actually wanted was so long ago that you cannot place it.
        - Your groceries sit and spoil, since there has been no day when you could manage more than scraps.
        - Eating has become a chore you have to push through at each mealtime, without any let-up.
        - From morning until night the thought of food puts you off, and all your recent days have been alike.
      too_much:
        - Every day you eat well past the point of fullness, and no day this fortnight has been different.
        - You are looking for more food within minutes of each meal, daily, however large it was.
        - Night after night you end up uncomfortably stuffed, having promised yourself that morning you would not.
        - The urge to eat never switches off, so you graze from morning until bedtime, weekends included.
        - You cannot name a recent day when an ordinary portion was enough to make you stop.
        - Extra helpings and then snacks on top have become your unbroken daily routine.
        - Food meant to last you a week keeps vanishing early, because the cravings take no days off.
        - Hungry or not, busy or not, you have eaten far more than you need on all your recent days.
        - Any packet you open is emptied on the spot, and this has gone on day in, day out.
  self_worth:
    0:
      - You made a small mistake, put it right, and thought no less of yourself, which is how it normally goes.
      - When somebody thanks or praises you, you are able to believe them and accept it.
      - Your sense of being a decent, worthwhile person has stayed solid through the whole fortnight.
      - Hearing about another person's success has not made you feel any smaller by comparison.
      - The voice in your head has been fair to you lately, even about things you left undone.
      - You feel you are doing right by the people who matter to you, as far as anybody can.
      - Whatever is difficult at present, you see it as a situation to handle and never as a verdict on you.
      - Asking for a favor came easily, since you take it for granted that you deserve help like anybody else.
      - You apologized for a minor mix-up and carried no guilt away from it.
      - Meeting your own eyes in the mirror, you have been on good terms with the person there.
      - A bit of criticism came your way, and you weighed it without doubting your basic worth.
      - Looking over your recent days, you find nothing that you have been holding against yourself.
      - You could list your shortcomings and your good points quite calmly, and you consistently respect the overall result.
      - It has not crossed your mind lately that you might be a disappointment to anybody.
    1:
      - On a few scattered days you called yourself useless over a small slip, but otherwise you have been fair to yourself.
      - Someone's good news left you feeling inadequate for an evening, a reaction you have had only occasionally.
      - Now and then you suspect you are a disappointment to people, and by the next day the idea seems silly.
      - You generally like who you are, apart from the odd day when all you can see is your faults.
      - Guilt about not being good enough for people has pricked you on the odd day, while your conscience has mostly been easy.
      - A compliment bounced off you on a rare day of self-doubt; most days you would have believed it.
      - Your inner critic speaks up every so often, spoils your opinion of yourself for the day, then keeps quiet for ages.
      - Only here and there have you gone over an old mistake and felt ashamed of who you are.
      - You caught yourself apologizing for being a nuisance, which was unusual, as you seldom have days of thinking that way.
      - There were a handful of separate days when you felt not good enough, against many more of solid self-respect.
      - Blaming yourself for everything is a sporadic thing with you, gone by morning and absent for most of the fortnight.
      - Ordinarily you feel equal to the people around you, though on an isolated day or so you felt like the lesser person.
      - Your confidence in your own worth wobbled on a few unconnected occasions and stood firm the rest of the time.
      - The thought that you have made a mess of your life has visited on the occasional evening, but you mostly know better.
    2:
      - Most days you tell yourself you are not good enough, although on some you can honestly see your own worth.
      - More often than not you feel like a disappointment to people, yet there are whole days when that belief is gone.
      - Your inner critic runs for days on end, falls silent for a day or so, and then takes over again.
      - Most days you feel like a disappointment who deserves no praise, though there are still days when you think well enough of yourself.
      - Guilt hangs over the larger part of your week, with a few days when you feel you owe nobody an apology.
      - The days you felt all right about who you are were real, but the days of shame clearly outnumbered them.
      - Comparing yourself with others, you come out worst on the majority of days and feel their equal on the rest.
      - A small slip typically becomes proof that you are useless, except on certain days when it is just a slip.
      - You have spent the bulk of the fortnight blaming yourself for things, with some full days of being fair to yourself.
      - Self-respect comes back to you for a day here and there; mainly, though, you think poorly of the person you are.
      - On a minority of evenings you feel you did well enough, and on all the others you list your shortcomings.
      - Seeing yourself as a nuisance to others has become your more common view, though some days you know you are valued.
      - You remember a few days of liking yourself, which stand out because you were so scornful of yourself on the rest.
      - Old mistakes get held against you, by you, for much of each week, before a short spell of real forgiveness.
    3:
      - Every day, from start to finish, a voice in your head tells you that you are useless, and you believe it.
      - You have felt like a disappointment to everyone who knows you, without a day of relief all fortnight.
      - No compliment gets through on any day; you always assume the person is mistaken or just being kind.
      - Guilt is your constant companion now, attaching itself daily to whatever you did or did not do.
      - Asked to name something good about yourself, you would have had no answer on any recent day.
      - Each evening without fail you go through the ways you fell short, and the verdict never changes.
      - Whoever you compare yourself with, whenever you do it, you come out as the lesser person.
      - Day after day you apologize for ordinary things, convinced that you are nothing but a nuisance.
      - The shame you feel about who you are has been unbroken, even on days when things went well.
      - Anything that goes wrong is your fault in your own eyes, and you never get a day off from the blame.
      - You used to have days of thinking you were all right, but those have stopped completely.
      - Your reflection gets the same contempt from you every morning, and the opinion lasts until night.
      - Believing that you have made a mess of your whole life has become as steady and daily as breathing.
      - Whatever kindness you are shown, you feel you do not deserve it, and there have been no exceptions lately.
  concentration:
    0:
      - You can read a long message through and know what it said without going back over it.
      - Following a conversation has been easy for you all fortnight, even with other noise in the room.
      - When something interrupts you, you pick up right where you left off, as you always have.
      - A form needed filling in, and your attention stayed on it from top to bottom, as it normally does.
      - Your mind goes where you point it and stays there for as long as the task needs.
      - Someone gave you a string of directions, and you held on to them with your usual ease.
      - You have had no difficulty keeping track of a story, whether on a page, on a screen or told aloud.
      - Checking a bill or adding up prices takes you no more mental effort than it ever did.
      - Whatever else is going on, your thinking has been clear on all the recent days you can recall.
      - Everyday choices get weighed and settled without your losing the thread along the way.
      - You have not needed to ask people to repeat themselves because your thoughts had wandered.
      - Tasks with many steps have been going smoothly, since you always know which step you have reached.
      - Somebody complained of brain fog, and you noticed that your own focus has been consistently sharp.
      - After listening to a lengthy explanation you could repeat the main points, which is typical of you lately.
    1:
      - Messages normally make sense to you at first glance, and only on a few scattered days have they needed repeated rereading.
      - You lost the thread of a conversation recently and were surprised, since your mind drifts like that only occasionally.
      - Now and then a foggy day makes it hard to stick with a task, and then you are sharp for a good while.
      - Stories are generally easy for you to follow, apart from the odd evening when the plot slides past you.
      - A simple form defeated your attention on a rare scatterbrained day; on most you would have gone straight through it.
      - Absentminded days, when you keep losing your place, have been dotted thinly through a fortnight of otherwise good focus.
      - Only here and there have you asked somebody to repeat something because you had tuned out.
      - Every so often you forget what you were in the middle of, though far more days pass without any such lapse.
      - There were a handful of separate days when instructions would not stick, and you took them in easily on all the others.
      - Ordinarily you can shut out background noise, but on an isolated day or so every sound pulled your attention away.
      - Losing your place while checking a bill has been a sporadic thing in an otherwise clearheaded fortnight.
      - You can point to the few afternoons when your mind would not settle on anything, because they were so unlike the rest.
      - Small decisions muddled you on the occasional day, and by the next you were thinking straight again.
      - Your attention has mostly been dependable, slipping its leash on just a few unconnected days.
    2:
      - Most days you read the same lines over and over, although on some the meaning goes in straight away.
      - You drift out of conversations more often than not, yet there are whole days when you follow every word.
      - Clear thinking comes to you in short spells of a day or so, between much longer spells of mental fog.
      - Paperwork gets saved for your few clearheaded days, because on the rest you cannot keep your mind on it.
      - Usually you lose track of a plot within minutes lately, but on certain evenings you stay with it to the end.
      - Your scattered, distractible days plainly outnumber your sharp days now, though the sharp kind still comes.
      - For the greater part of each week instructions slip straight out of your head; on the remaining days they stick.
      - Tasks are left midway on the majority of days because your attention wandered, while on a minority it holds perfectly well.
      - You have had some days of really clear thinking, memorable because the bulk of the fortnight was a muddle.
      - Asking people to say things again has become your normal pattern, with real days off when you catch everything.
      - Any small noise typically derails your train of thought, except on better days when your old focus is fully back.
      - A steady mind turns up for you a day here and a day there, but mainly it will not stay on anything.
      - Simple sums and choices tangle you up through much of the week, then come easily for a shorter spell.
      - On some days you can hold a thought to its end; on a good many more it vanishes partway.
    3:
      - Every day you go over the same few lines again and again, and they never go in.
      - You have not followed a conversation from beginning to end on any day this fortnight.
      - The fog in your head is there morning, noon and night, without a clear day to break it.
      - Whatever you start, on whichever day, your attention has slid off it within moments.
      - Plots are beyond you now; each time you try to follow a story you are lost almost at the start.
      - Day after day you find yourself in the middle of something with no idea what you were doing.
      - A simple form is still unfinished, because no day has come when you could keep your mind on it.
      - People have to repeat things to you daily, and even then the words do not stay.
      - Quiet room or noisy room, weekday or weekend, your thoughts scatter just the same.
      - You cannot recall when you last held your focus on anything for longer than a moment.
      - Even the shortest instructions must be written out for constant checking, as your mind drops them every time, every day.
      - Your train of thought derails continually, and there has been no let-up since the fortnight began.
      - Choosing between simple options loses you partway through, and all your recent days have been like that.
      - Sharp days used to come between the muddled days, but for you they have stopped altogether.
  psychomotor:
    0:
      - You have been moving and talking at your usual pace, and nobody has had cause to remark on it.
      - Sitting through a long wait is no problem for your body, which stays settled until it is time to go.
      - Your replies come with their normal timing in conversation, neither lagging nor tumbling out.
      - Somebody who knows you well would see nothing different lately in the way you move about.
      - When your hands have nothing to do, they simply rest, as they have all fortnight.
      - Getting your things together to go out takes you the same sort of time it always has.
      - You can stay in your seat for a whole meal and then get moving at your ordinary speed.
      - On the phone your voice has had its familiar rhythm, whichever day people have called.
      - Your gestures have been their natural selves, with nothing sluggish or jumpy about them.
      - A recent video of you would look just like an older recording, as far as pace and stillness go.
      - Nobody has needed to wait for you to finish a sentence or ask you to keep still.
      - Whatever you have felt inside, your body has kept to its regular tempo on all your recent days.
      - Doing everyday things alongside other people, you fall in with them just as you always did.
      - You have noticed no urge to pace or tap, and no drag on your movements either.
    1:
      too_little:
        - On a few scattered days your words came out with long gaps that others could notice; otherwise you spoke at your normal pace.
        - Someone remarked that you seemed to be in slow motion, which has been true of you only on the odd day.
        - Now and then getting ready takes you visibly longer because each movement lags, but you are mostly your usual speed.
        - People rarely have to wait for your answers, but on an isolated day here and there the delay has been obvious.
        - An onlooker would have needed luck to catch you moving as if underwater, since it happened on just a few scattered days.
        - A caller asked if you were still there during a long pause, on a rare day when your speech had slowed.
        - Only here and there have your hands been noticeably slow over buttons and keys, and by the next day they were fine.
        - Every so often your pace drops enough for a companion to notice, then it is ordinary for a good long run.
        - You can recall a handful of separate days when your voice dragged audibly, against many more when it flowed.
      too_much:
        - On the odd day you could not stay in your seat and people could see it, though normally you sit quite calmly.
        - Someone asked you to stop drumming your fingers, which has been a problem on only a few scattered days.
        - Now and then you spend an evening going back and forth around the room, and then are settled for a good while.
        - Your hands generally lie quiet, except for an occasional day when they visibly twist and pick at everything nearby.
        - A wait had you shifting about so much that people glanced over, a rare event in an otherwise still fortnight.
        - Your body is calm as a rule, so the occasional day of nonstop jiggling has caught people's attention.
        - Only sporadically have you had to leave the table just to move around; most meals you stay put easily.
        - Every so often a can't-keep-still day makes you noticeably squirmy, and by the next it has passed.
        - You rocked and tapped your way through conversations on a handful of separate days, and sat at ease on all the others.
    2:
      too_little:
        - Most days your speech drags enough for people to notice, although on some it runs at its old speed.
        - You move as though underwater more often than not, visibly so, yet there are whole days when your normal pace returns.
        - People usually have to wait for your answers lately, but on certain days you reply as promptly as ever.
        - For days on end each movement of yours is noticeably delayed, then you get a day or so at ordinary speed.
        - Getting dressed is a slow-motion affair for the greater part of your week, and takes its normal time on the remaining days.
        - Someone said you seemed your quick self again, on the sort of day now clearly outnumbered by your visibly slowed days.
        - Companions have to ease their pace for you on the majority of days, with some days when there is no need.
        - Your voice has been halting and drawn out through the bulk of the fortnight, apart from a few entirely fluent days.
        - Anybody watching your hands would typically see them creeping through simple tasks, though on a minority of days they move normally.
      too_much:
        - Most days you are in and out of your seat so much that people notice, although on some you sit quite peacefully.
        - Quiet hands are something you have on a minority of days; otherwise they tap and twist at things where anybody can see.
        - For days running you go back and forth around the room, then get a calm day or so before it resumes.
        - Staying put through a meal is usually beyond you lately, but on certain days your body settles without any effort.
        - Your chair creaks with your constant shifting on most days, loudly enough to draw looks, though on some you sit perfectly still.
        - Someone commented on how calmly you were sitting, because that happens on only a few days and you squirm through the rest.
        - Through the larger part of each week you cannot wait anywhere without moving about; on the other days waiting is easy.
        - People around you have seen you rocking and wringing your hands on the majority of days, with real breaks in between.
        - Visitors would probably find you roaming the room, unable to settle, since that is most days now; on some they would find you calmly seated.
    3:
      too_little:
        - Every day your words come out with such long gaps that people start finishing your sentences.
        - You have moved as if through deep water for the entire fortnight, plainly enough for anybody to see.
        - Whoever talks with you, on whatever day, is left waiting noticeably long for each reply.
        - Buttons, keys and cups are all handled in slow motion now, and your hands never get a day at normal speed.
        - People who know you keep remarking on how your pace has dropped, and there has been no day when they were wrong.
        - Morning after morning, getting dressed takes you ages because every movement is visibly drawn out.
        - Your voice has wound right down to a crawl and stayed there, weekends included.
        - You cannot recall a recent day when you crossed a room at anything like your old speed.
        - Callers ask whether you are still on the line in every conversation, since the lag in your speech never lifts.
      too_much:
        - Every day you are out of your seat again within moments, and anybody nearby can see you cannot stay put.
        - Your hands have been twisting, tapping or picking at something continuously, with no still day all fortnight.
        - Evening after evening you go back and forth across the same bit of floor, unable to stop.
        - You have not sat through a whole meal on any recent day without having to move about.
        - People keep asking you to hold still, and there has been no day when you could.
        - From morning until night some part of you is visibly jiggling or rocking, weekends included.
        - Any wait, on any day, has you shifting and squirming so much that heads turn.
        - The need to keep moving never lets go of you, and it shows in every conversation you have.
        - You cannot remember when your body last stayed quiet in a chair, as the constant motion takes no days off.
