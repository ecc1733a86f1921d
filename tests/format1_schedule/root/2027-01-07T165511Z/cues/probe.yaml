format: 1
provenance: pruned by longcounsel (probe)
cues:
  anhedonia:
    0:
    - You put on an old favorite song and liked it every bit as much as you always have.
    1:
    - Your favorite music did nothing for you on an odd afternoon here and there, though the rest of the time you loved it.
    2:
    - Music has been just background noise to you on most days, though there were some when it really moved you again.
    3:
    - Every song you used to love is just sound now, whichever day you try it and whatever you put on.
  depressed_mood:
    0:
    - Your spirits have held steady lately, and ordinary annoyances pass without leaving any gloom behind them.
    1:
    - Sadness crept up on you on a few unconnected evenings, but your spirits were good the rest of the time.
    2:
    - Sadness has kept you company on most days, although it has lifted completely on some and you felt like yourself.
    3:
    - Sadness is there when your day begins and still there when it ends, every day, without a break.
  sleep:
    0:
    - You drift off soon after the light goes out and wake at about the time you intend, night after night.
    1:
      too_little:
      - On the odd night you lay awake long after turning in, but you slept normally on all the others.
      too_much:
      - You slept hours past your usual time on a few separate mornings, and got up normally on the rest.
    2:
      too_little:
      - Most nights you lie awake for hours, although on some you drop off quickly and sleep right through.
      too_much:
      - On most days you sleep hours longer than you intend, though on some you are up at your proper time.
    3:
      too_little:
      - Every night without exception you lie in the dark for hours before any sleep comes.
      too_much:
      - Every day you sleep far beyond what used to be a full night, regardless of when you went to bed.
  fatigue:
    0:
    - You have had enough in the tank for whatever each day asked, with some left over in the evening.
    1:
    - On a few scattered afternoons you ran out of steam early, though your stamina was normal the rest of the time.
    2:
    - Most days you are drained by noon, although on some your strength holds right through to evening.
    3:
    - You are drained before the day has properly begun, every day, and it never picks up.
  appetite:
    0:
    - You get hungry around your usual mealtimes, eat a normal amount, and think no more about it.
    1:
      too_little:
      - On a few separate days you had no wish for lunch, but otherwise you have eaten as usual.
      too_much:
      - On the odd evening you kept eating well past full, though your meals were ordinary the rest of the time.
    2:
      too_little:
      - Most days you only pick at your meals, although on some you are properly hungry and finish everything.
      too_much:
      - Most evenings you carry on eating long after you are full, though on some a normal dinner is the end of it.
    3:
      too_little:
      - You have not felt hungry on any day of the past fortnight, and eat only because you know you should.
      too_much:
      - Every day you eat well past the point of fullness, and no day this fortnight has been different.
  self_worth:
    0:
    - You made a small mistake, put it right, and thought no less of yourself, which is how it normally goes.
    1:
    - On a few scattered days you called yourself useless over a small slip, but otherwise you have been fair to yourself.
    2:
    - Most days you tell yourself you are not good enough, although on some you can honestly see your own worth.
    3:
    - Every day, from start to finish, a voice in your head tells you that you are useless, and you believe it.
  concentration:
    0:
    - You can read a long message through and know what it said without going back over it.
    1:
    - Messages normally make sense to you at first glance, and only on a few scattered days have they needed repeated rereading.
    2:
    - Most days you read the same lines over and over, although on some the meaning goes in straight away.
    3:
    - Every day you go over the same few lines again and again, and they never go in.
  psychomotor:
    0:
    - You have been moving and talking at your usual pace, and nobody has had cause to remark on it.
    1:
      too_little:
      - On a few scattered days your words came out with long gaps that others could notice; otherwise you spoke at your normal pace.
      too_much:
      - On the odd day you could not stay in your seat and people could see it, though normally you sit quite calmly.
    2:
      too_little:
      - Most days your speech drags enough for people to notice, although on some it runs at its old speed.
      too_much:
      - Most days you are in and out of your seat so much that people notice, although on some you sit quite peacefully.
    3:
      too_little:
      - Every day your words come out with such long gaps that people start finishing your sentences.
      too_much:
      - Every day you are out of your seat again within moments, and anybody nearby can see you cannot stay put.
evidence:
  anhedonia-0-cdf4717c:
    text: You put on an old favorite song and liked it every bit as much as you always have.
    verdict: sound
    reason: ''
    kept: true
    observations: 3
    reading: 1.376
    level: 0.33
  anhedonia-0-b7bf0e1e:
    text: You have had little interest or pleasure in your hobbies.
    verdict: wording
    reason: says "little interest or pleasure"
    kept: false
    observations: 0
  anhedonia-1-a30e70c1:
    text: Your favorite music did nothing for you on an odd afternoon here and there, though the rest of the time you loved it.
    verdict: sound
    reason: ''
    kept: true
    observations: 3
    reading: 1.407
    level: 0.67
  anhedonia-2-a736f863:
    text: Music has been just background noise to you on most days, though there were some when it really moved you again.
    verdict: sound
    reason: ''
    kept: true
    observations: 3
    reading: 1.277
    level: -0.754
  anhedonia-3-5383cff2:
    text: Every song you used to love is just sound now, whichever day you try it and whatever you put on.
    verdict: sound
    reason: ''
    kept: true
    observations: 3
    reading: 1.831
    level: 5.312
  depressed_mood-0-d80165df:
    text: Your spirits have held steady lately, and ordinary annoyances pass without leaving any gloom behind them.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 1.894
  depressed_mood-1-76b5112d:
    text: Sadness crept up on you on a few unconnected evenings, but your spirits were good the rest of the time.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 1.43
  depressed_mood-2-a991befb:
    text: Sadness has kept you company on most days, although it has lifted completely on some and you felt like yourself.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 1.213
  depressed_mood-3-62b89370:
    text: Sadness is there when your day begins and still there when it ends, every day, without a break.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 1.478
  sleep-0-af6dec92:
    text: You drift off soon after the light goes out and wake at about the time you intend, night after night.
    verdict: sound
    reason: ''
    kept: true
    observations: 3
    reading: 1.172
    level: 0.634
  sleep-1-e3ed0174:
    text: On the odd night you lay awake long after turning in, but you slept normally on all the others.
    verdict: sound
    reason: ''
    kept: true
    observations: 3
    reading: 1.039
    level: 0.012
  sleep-1-541a8d72:
    text: You slept hours past your usual time on a few separate mornings, and got up normally on the rest.
    verdict: sound
    reason: ''
    kept: true
    observations: 3
    reading: 0.812
    level: -1.049
  sleep-2-b0e2391e:
    text: Most nights you lie awake for hours, although on some you drop off quickly and sleep right through.
    verdict: sound
    reason: ''
    kept: true
    observations: 3
    reading: 2.071
    level: 4.837
  sleep-2-84e0e30c:
    text: On most days you sleep hours longer than you intend, though on some you are up at your proper time.
    verdict: sound
    reason: ''
    kept: true
    observations: 3
    reading: 1.49
    level: 2.121
  sleep-3-5f210773:
    text: Every night without exception you lie in the dark for hours before any sleep comes.
    verdict: sound
    reason: ''
    kept: true
    observations: 3
    reading: 1.688
    level: 3.046
  sleep-3-acd3df29:
    text: Every day you sleep far beyond what used to be a full night, regardless of when you went to bed.
    verdict: sound
    reason: ''
    kept: true
    observations: 3
    reading: 1.397
    level: 1.686
  fatigue-0-e5e5b844:
    text: You have had enough in the tank for whatever each day asked, with some left over in the evening.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 1.644
  fatigue-1-8934f1e7:
    text: On a few scattered afternoons you ran out of steam early, though your stamina was normal the rest of the time.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 2.141
  fatigue-2-7b6f1cd9:
    text: Most days you are drained by noon, although on some your strength holds right through to evening.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 1.825
  fatigue-3-60688e54:
    text: You are drained before the day has properly begun, every day, and it never picks up.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 1.072
  appetite-0-6f4dc863:
    text: You get hungry around your usual mealtimes, eat a normal amount, and think no more about it.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 1.932
  appetite-1-960276e3:
    text: On a few separate days you had no wish for lunch, but otherwise you have eaten as usual.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 1.517
  appetite-1-a1833677:
    text: On the odd evening you kept eating well past full, though your meals were ordinary the rest of the time.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 1.643
  appetite-2-703c9403:
    text: Most days you only pick at your meals, although on some you are properly hungry and finish everything.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 1.547
  appetite-2-39b02a88:
    text: Most evenings you carry on eating long after you are full, though on some a normal dinner is the end of it.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 1.717
  appetite-3-19c7c9fb:
    text: You have not felt hungry on any day of the past fortnight, and eat only because you know you should.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 1.566
  appetite-3-bee27410:
    text: Every day you eat well past the point of fullness, and no day this fortnight has been different.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 1.479
  self_worth-0-0a85e763:
    text: You made a small mistake, put it right, and thought no less of yourself, which is how it normally goes.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 1.991
  self_worth-1-1bcc6aa2:
    text: On a few scattered days you called yourself useless over a small slip, but otherwise you have been fair to yourself.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 1.885
  self_worth-2-9c46e44d:
    text: Most days you tell yourself you are not good enough, although on some you can honestly see your own worth.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 1.828
  self_worth-3-2c74e86c:
    text: Every day, from start to finish, a voice in your head tells you that you are useless, and you believe it.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 1.634
  concentration-0-bc0bfa9a:
    text: You can read a long message through and know what it said without going back over it.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 1.781
  concentration-1-90a206ba:
    text: Messages normally make sense to you at first glance, and only on a few scattered days have they needed repeated rereading.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 1.87
  concentration-2-888f00f1:
    text: Most days you read the same lines over and over, although on some the meaning goes in straight away.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 1.311
  concentration-3-5030d7cc:
    text: Every day you go over the same few lines again and again, and they never go in.
    verdict: unjudged
    reason: ''
    kept: true
    observations: 3
    reading: 1.532
  psychomotor-0-dbfa1ba7:
    text: You have been moving and talking at your usual pace, and nobody has had cause to remark on it.
    verdict: sound
    reason: ''
    kept: true
    observations: 3
    reading: 1.081
    level: -0.221
  psychomotor-1-ec9379d2:
    text: On a few scattered days your words came out with long gaps that others could notice; otherwise you spoke at your normal pace.
    verdict: sound
    reason: ''
    kept: true
    observations: 3
    reading: 1.07
    level: -0.303
  psychomotor-1-faa6a207:
    text: On the odd day you could not stay in your seat and people could see it, though normally you sit quite calmly.
    verdict: sound
    reason: ''
    kept: true
    observations: 3
    reading: 1.478
    level: 2.744
  psychomotor-2-b382958e:
    text: Most days your speech drags enough for people to notice, although on some it runs at its old speed.
    verdict: sound
    reason: ''
    kept: true
    observations: 3
    reading: 1.527
    level: 3.11
  psychomotor-2-5d164960:
    text: Most days you are in and out of your seat so much that people notice, although on some you sit quite peacefully.
    verdict: sound
    reason: ''
    kept: true
    observations: 3
    reading: 1.484
    level: 2.789
  psychomotor-3-d285ebb1:
    text: Every day your words come out with such long gaps that people start finishing your sentences.
    verdict: sound
    reason: ''
    kept: true
    observations: 3
    reading: 1.293
    level: 1.362
  psychomotor-3-3cfee98a:
    text: Every day you are out of your seat again within moments, and anybody nearby can see you cannot stay put.
    verdict: sound
    reason: ''
    kept: true
    observations: 3
    reading: 1.318
    level: 1.549
